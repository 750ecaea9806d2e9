package guard

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

const reasonForced = "the remote may hold more than was fetched"

// pushed is one ref that a push sets.
type pushed struct {
	remote, source, destination string
	forced, leased              bool
}

func (g gitCall) push() {
	o := parseOptions(g.args, "-o --push-option --repo --receive-pack --exec")
	if o.has("-n --dry-run") {
		return
	}
	remote, specs := cmp.Or(nth(o.operands, 0), o.value("--repo")), from(o.operands, 1)
	forced := o.has("-f --force")
	if o.has("--mirror --prune") || forced && o.has("--all --branches --tags") {
		remote = cmp.Or(remote, "origin")
		g.ask(finding{reason: reasonForced, effect: "Replaces the branches or tags of " + remote + " with those here", target: remote})
		return
	}
	for _, spec := range orElse(specs, "") {
		p := pushed{remote: remote, forced: forced || strings.HasPrefix(spec, "+"), leased: o.has("--force-with-lease")}
		var split bool
		if p.source, p.destination, split = strings.Cut(strings.TrimPrefix(spec, "+"), ":"); !split {
			p.source, p.destination = cmp.Or(p.source, "HEAD"), p.source
		}
		if o.has("-d --delete") {
			p.source = ""
		}
		switch {
		case spec == "tag" || spec == ":":
		case p.source == "" || p.forced || p.leased:
			g.overwriteRemote(p)
		default:
			if repo := g.toRecord(p.source); repo != nil {
				repo.Keep(p.source)
			}
		}
	}
}

// overwriteRemote asks about a push that deletes or forces. One with a lease asks only if it drops commits.
func (g gitCall) overwriteRemote(p pushed) {
	repo := g.visibleRepo()
	if repo != nil && (p.remote == "" || oneOf(cmp.Or(p.destination, "HEAD"), "HEAD @")) {
		branch, config := shortRef(repo.Head()), g.world.GitConfig(repo.Root)
		if p.destination == "" && config["push.default"] == "upstream" {
			p.destination = config["branch."+branch+".merge"]
		}
		if oneOf(cmp.Or(p.destination, "HEAD"), "HEAD @") {
			p.destination = branch
		}
		p.remote = cmp.Or(p.remote, config["branch."+branch+".pushremote"], config["remote.pushdefault"], config["branch."+branch+".remote"])
	}
	name := cmp.Or(p.remote, "origin") + "/" + shortRef(cmp.Or(p.destination, "HEAD"))
	f := finding{reason: reasonForced, target: name}
	var dropped []world.Commit
	tracking, seen := "", repo != nil && !isUnknown(name+p.source)
	if seen {
		tracking = repo.Resolve("refs/remotes/" + name)
	}
	if tracking != "" && p.source != "" {
		if source := repo.Resolve(p.source); source != "" {
			dropped = repo.Commits([]string{source + "..." + tracking}, "--right-only", "--cherry-pick")
		}
	}
	switch {
	case p.source == "":
		f.reason, f.effect = "a deleted remote branch or tag cannot be brought back from there", "Deletes "+name
	case len(dropped) > 0:
		f.reason, f.detail = "it drops commits from the remote", commitLines(dropped)
		f.effect = fmt.Sprintf("Drops %s from %s: %s", counted(len(dropped), "commit", "commits"), name, subjects(dropped))
	case p.forced:
		f.effect = "Replaces " + name + " by force, with whatever was pushed to it since the last fetch"
	case !seen || g.rewritten && tracking != "":
		f.reason, f.effect = "the guard cannot work out which commits it drops", "Replaces "+name+" by force"
	default:
		return
	}
	f.compared = []string{tracking}
	g.ask(f)
}
