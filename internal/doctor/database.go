package doctor

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/postgres"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/store/evidence"
)

const minPostgresVersion = 15

// Database checks the Postgres at url, or if that is empty, the private one in the data directory.
func Database(url, dataDir string) Check {
	return func(ctx context.Context) []Finding { return examineDatabase(ctx, url, dataDir) }
}

var (
	errNoPrivate      = errors.New("there is no private Postgres")
	errPrivateStopped = errors.New("the private Postgres is not running")
)

// inspect reads the Postgres at url, or else the private one if that is running: starting it would write.
func inspect(ctx context.Context, url, dataDir string) (found store.Inspection, err error) {
	private := url == ""
	if private {
		switch exists, running, err := postgres.Look(dataDir); {
		case err != nil:
			return found, err
		case !exists:
			return found, errNoPrivate
		case !running:
			return found, errPrivateStopped
		}
		cluster, err := postgres.Open(ctx, postgres.Options{Dir: dataDir})
		if err != nil {
			return found, err
		}
		defer func() { _ = cluster.Close() }()
		url = cluster.URL()
	}
	return store.Inspect(ctx, url, evidence.Open(dataDir, private))
}

func examineDatabase(ctx context.Context, url, dataDir string) []Finding {
	const check = "database"
	found, err := inspect(ctx, url, dataDir)
	switch {
	case errors.Is(err, errNoPrivate):
		return []Finding{{Warn, check, "there is no database URL, and no private Postgres in " + dataDir + " yet",
			"Start serve, which makes one, or pass --data-dir or --database-url."}}
	case errors.Is(err, errPrivateStopped):
		return []Finding{{Warn, check, "the private Postgres in " + dataDir + " is stopped, so it was not checked", "Start serve, and run this again."}}
	case err != nil:
		return []Finding{failure(check, err)}
	}
	findings := []Finding{
		serverSettings(found), schema(found),
		mustBeOn(found, "fsync", Fail, "a power cut can lose the record of a send, and the write then runs again"),
		mustBeOn(found, "full_page_writes", Warn, "a power cut can corrupt the database, unless the file system never tears a page"),
		synchronousCommit(found), standbys(found),
		mustBeOn(found, "autovacuum", Warn, "the queues get slower as actions end"),
	}
	if found.Schema == found.KnownSchema {
		findings = append(findings, history(found), dispatch(found))
	}
	if dataDir != "" {
		findings = append(findings, auditKey(found.AuditKey, dataDir))
	}
	return findings
}

func serverSettings(found store.Inspection) Finding {
	const check = "database"
	number, _ := strconv.Atoi(found.Settings["server_version_num"])
	major, minor := number/10000, number%10000
	switch {
	case major < minPostgresVersion:
		return Finding{Fail, check, fmt.Sprintf("Postgres %d is too old", major), fmt.Sprintf("Upgrade to %d or later.", minPostgresVersion)}
	case found.IsStandby:
		return Finding{Fail, check, "this server is a standby, and takes no writes",
			"Name the primary, or list every server and add target_session_attrs=read-write to the URL."}
	case found.Settings["default_transaction_read_only"] == "on":
		return Finding{Fail, check, "sessions are read-only", "Reset default_transaction_read_only."}
	case found.Pooled:
		return ok(check, "Postgres %d.%d, through a connection pooler", major, minor)
	}
	return ok(check, "Postgres %d.%d", major, minor)
}

func schema(found store.Inspection) Finding {
	const check = "schema"
	switch {
	case found.Schema == found.KnownSchema:
		return ok(check, "version %d, which is current", found.Schema)
	case found.Schema > found.KnownSchema:
		return Finding{Fail, check, fmt.Sprintf("version %d was made by a newer yesonce", found.Schema), "Run that version or a later one."}
	case !found.MayCreate:
		return Finding{Fail, check, "it needs migrating, and this role may not create tables", "Make the role the owner of its database."}
	case found.Schema == 0:
		return ok(check, "none yet; the first start creates it")
	}
	return ok(check, "version %d; the next start migrates it to %d", found.Schema, found.KnownSchema)
}

func mustBeOn(found store.Inspection, setting string, otherwise Status, risk string) Finding {
	if found.Settings[setting] == "on" {
		return ok(setting, "on")
	}
	return Finding{otherwise, setting, "off: " + risk, "Set " + setting + " = on in the server's configuration."}
}

func synchronousCommit(found store.Inspection) Finding {
	const check, fix = "synchronous_commit", "Run ALTER ROLE CURRENT_USER SET synchronous_commit = on, then open new connections."
	switch value := found.Settings[check]; {
	case value == "off" && found.Pooled:
		return Finding{Fail, check, "off, and cannot be overruled through a pooler: a crash can lose the record of a send", fix}
	case value == "off":
		return Finding{Warn, check, "off; the gate turns it on for its own sessions, which it could not do through a pooler", fix}
	case value == "local" && found.Settings["synchronous_standby_names"] != "":
		return Finding{Warn, check, "local: commits do not wait for the standby, so a failover can lose the record of a send", fix}
	default:
		return ok(check, "%s", value)
	}
}

func standbys(found store.Inspection) Finding {
	const check = "standbys"
	required := found.Settings["synchronous_standby_names"] != ""
	switch {
	case found.IsStandby || !required && found.Standbys == 0:
		return ok(check, "none")
	case !required:
		return Finding{Warn, check, fmt.Sprintf("%d asynchronous: a failover to one can lose history, and the gate then stops for an admin", found.Standbys),
			"Set synchronous_standby_names."}
	case found.Synchronous == nil:
		return Finding{Warn, check, fmt.Sprintf("%d connected, but this role cannot see which are synchronous", found.Standbys), "Grant it pg_read_all_stats."}
	case *found.Synchronous == 0:
		return Finding{Fail, check, "commits wait for a synchronous standby, and none is connected", "Start the standby, or correct synchronous_standby_names."}
	case *found.Synchronous < found.Standbys:
		return Finding{Warn, check, fmt.Sprintf("only %d of %d are synchronous", *found.Synchronous, found.Standbys),
			"Fail over only to a synchronous one."}
	}
	return ok(check, "%d synchronous", found.Standbys)
}

func dispatch(found store.Inspection) Finding {
	const check = "dispatch"
	switch {
	case found.Pauses > 0:
		return Finding{Warn, check, fmt.Sprintf("paused for some or all agents; uncertain actions: %d", found.Uncertain), "Resume it on the admin page when you are ready."}
	case found.Uncertain > 0:
		return Finding{Warn, check, fmt.Sprintf("uncertain actions, which hold their targets: %d", found.Uncertain), "Resolve them in the inbox."}
	}
	return ok(check, "not paused, and nothing is uncertain")
}

// history reports the gap on record, or what serve will find when it next looks.
func history(found store.Inspection) Finding {
	const check = "history"
	switch gap, verdict := found.Gap, found.Verdict; {
	case verdict.Finding == evidence.Lost:
		return Finding{Fail, check, verdict.Cause, "When serve starts, it pauses dispatch and marks the open actions uncertain."}
	case gap != nil && gap.Asking:
		return Finding{Fail, check, gap.Cause + ", so nothing starts. " + action.GapQuestion + " " + gap.Summary(),
			"Run `yesonce gap answer yes`, also if you are not sure, or `yesonce gap answer no`."}
	case verdict.Finding == evidence.CannotTell:
		return Finding{Fail, check, verdict.Cause, "When serve starts, it holds dispatch and asks an admin: " + action.GapQuestion}
	case gap != nil:
		return Finding{Warn, check, gap.Summary(), "`yesonce gap` says what to do before you close the gap."}
	}
	return ok(check, "nothing is known to be missing")
}
