package audit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	formats "github.com/transparency-dev/formats/log"
	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/text/encoding/unicode"

	"github.com/yesonce/yesonce/internal/audit"
	"github.com/yesonce/yesonce/internal/store/storetest"
)

func leafOf(line string) string { return line[:strings.LastIndex(line, `,"hash":"`)] + "}" }

func TestAnExportVerifiesWithLibrariesThatWeDidNotWrite(t *testing.T) {
	l := newLedger(t)
	l.record(300, "ana")
	lines := strings.Split(strings.TrimSuffix(l.export(), "\n"), "\n")
	var last struct{ Checkpoint, Key string }
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &last); err != nil {
		t.Fatal(err)
	}
	tree := testonly.New(rfc6962.DefaultHasher)
	for _, line := range lines[:len(lines)-1] {
		if !json.Valid([]byte(line)) {
			t.Fatalf("not JSON: %s", line)
		}
		tree.AppendData([]byte(leafOf(line)))
	}
	verifier := must(note.NewVerifier(last.Key))
	checkpoint, _, _, err := formats.ParseCheckpoint([]byte(last.Checkpoint), verifier.Name(), verifier)
	if err != nil || checkpoint.Size != 300 || !bytes.Equal(checkpoint.Hash, tree.Hash()) {
		t.Errorf("got %+v and %v, want 300 entries with the root %x", checkpoint, err, tree.Hash())
	}
}

func TestTamperingWithAnExportIsNamed(t *testing.T) {
	l := newLedger(t)
	l.record(6, "ana")
	export, key := l.export(), l.seal().Key
	lines := strings.SplitAfter(export, "\n")[:7]
	pick := func(numbers ...int) (text string) {
		for _, n := range numbers {
			text += lines[n]
		}
		return text
	}
	edited := strings.Replace(lines[2], "ana", "eve", 1)
	rehash := func(leaf string) string {
		return fmt.Sprintf(`%s,"hash":"%s"}`+"\n", leaf[:len(leaf)-1], tlog.RecordHash([]byte(leaf)))
	}
	for name, c := range map[string]struct{ text, want string }{
		"edited":               {pick(0, 1) + edited + pick(3, 4, 5, 6), "line 3: entry 2 (evt_3) was edited"},
		"edited with its hash": {pick(0, 1) + rehash(leafOf(edited)) + pick(3, 4, 5, 6), "rewritten along with its hash"},
		"removed":              {pick(0, 1, 3, 4, 5, 6), "line 3: entry 2 was removed"},
		"first removed":        {pick(1, 2, 3, 4, 5, 6), "line 1: entry 0 was removed"},
		"last removed":         {pick(0, 1, 2, 3, 4, 6), "entry 5 was removed"},
		"all removed":          {pick(6), "entry 0 was removed"},
		"reordered":            {pick(0, 2, 1, 3, 4, 5, 6), "line 2: entry 1 was removed or moved"},
		"doubled":              {pick(0, 1, 1, 2, 3, 4, 5, 6), "line 3: entry 1 (evt_2) is doubled"},
		"added":                {pick(0, 1, 2, 3, 4, 5) + rehash(`{"id":"evt_9","position":6,"type":"x"}`) + pick(6), "entry 6 was added"},
		"cut in a line":        {pick(0, 1) + lines[2][:50], "line 3: entry 2 was cut"},
		"cut between lines":    {pick(0, 1, 2), "ends at line 3, after 3 entries, with no checkpoint"},
		"cut checkpoint":       {export[:len(export)-20], "line 7: the checkpoint was cut"},
		"line after the end":   {export + lines[5], "line 8: it comes after the checkpoint"},
		"two exports":          {export + export, "line 8: it comes after the checkpoint"},
		"empty":                {"\n", "it is empty"},
		"a checkpoint":         {l.seal().Note, "goes with --since"},
		"CR alone":             {strings.ReplaceAll(export, "\n", "\r"), "CR alone"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := verify(c.text, key)
			fails(t, err, c.want)
		})
	}
	t.Run("any one byte", func(t *testing.T) { checkEveryByteCounts(t, export, key) })
}

// checkEveryByteCounts changes each byte in turn, except white space and the spare bits before base64's padding.
func checkEveryByteCounts(t *testing.T, text, key string) {
	for i := range len(text) - 1 {
		if text[i] <= ' ' || text[i+1] == '=' {
			continue
		}
		changed := []byte(text)
		changed[i] ^= 1
		if _, err := verify(string(changed), key); err == nil {
			t.Errorf("it still verifies with byte %d changed, in %q", i, text[max(0, i-20):i+1])
		}
	}
}

func savedVariants(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{
		"as it is": text, "CRLF": crlf, "BOM": "\uFEFF" + crlf, "no last line end": strings.TrimSpace(text), "blank lines": "\n" + text + "\n\n",
		"UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
	}
}

func TestFilesVerifyHoweverTheyWereSaved(t *testing.T) {
	l := newLedger(t)
	l.record(3, "ana")
	export, seal := l.export(), l.seal()
	for name, text := range savedVariants(export) {
		if report, err := verify(text, seal.Key); err != nil || report.Size != 3 {
			t.Errorf("export, %s: %d entries, %v", name, report.Size, err)
		}
	}
	for _, holder := range []string{seal.Note, export, string(must(json.MarshalIndent(seal, "", " ")))} {
		for name, text := range savedVariants(holder) {
			if got, err := audit.ReadCheckpoint(strings.NewReader(text)); got != seal.Note {
				t.Errorf("checkpoint, %s: %q, %v", name, got, err)
			}
		}
	}
	for name, text := range savedVariants(seal.Key + "\n") {
		if got, err := audit.ReadKeys(strings.NewReader(text)); !slices.Equal(got, []string{seal.Key}) {
			t.Errorf("key, %s: %q, %v", name, got, err)
		}
	}
}

func TestAnEmptyLogVerifies(t *testing.T) {
	l := newLedger(t)
	empty := l.seal().Note
	must(verify(l.export()))
	l.record(2, "ana")
	if report := must(verifySince(l.export(), empty)); report.Size != 2 {
		t.Errorf("%d entries", report.Size)
	}
}

func TestOnlyAnEarlierCheckpointCatchesAHistoryThatWasSignedAgain(t *testing.T) {
	honest := newLedger(t)
	honest.record(5, "ana")
	earlier := honest.seal()
	honest.record(4, "ana")
	must(verifySince(honest.export(), earlier.Note, earlier.Key))

	forged := openLedger(t, storetest.URL(t), honest.dir, nil)
	forged.record(3, "eve")
	_, err := verifySince(forged.export(), earlier.Note, earlier.Key)
	fails(t, err, "history was cut")
	forged.record(6, "eve")
	must(verify(forged.export(), earlier.Key))
	_, err = verifySince(forged.export(), earlier.Note, earlier.Key)
	fails(t, err, "rewritten and signed again")
	_, err = forged.VerifyDatabase(t.Context(), audit.Trust{Since: earlier.Note}, func(int64, int64) {})
	fails(t, err, "rewritten and signed again")

	stranger := newLedger(t)
	stranger.record(9, "eve")
	_, err = verify(stranger.export(), earlier.Key)
	fails(t, err, "and not by "+earlier.Key)
	_, err = verifySince(stranger.export(), earlier.Note)
	fails(t, err, "not signed by a key of this log")
}

func FuzzVerifyNeverPanics(f *testing.F) {
	var export bytes.Buffer
	if err := audit.WriteExport(&export, 2); err != nil {
		f.Fatal(err)
	}
	f.Add(export.Bytes())
	f.Add([]byte(`{"events":[{"position":0,"proof":[]}],"checkpoint":"a\n1\n\n\n","handovers":["\n\n"]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		since, _ := audit.ReadCheckpoint(bytes.NewReader(text))
		if report, err := verifySince(string(text), since); err == nil && report.Size != 2 {
			t.Errorf("verified %d entries that nobody signed", report.Size)
		}
	})
}
