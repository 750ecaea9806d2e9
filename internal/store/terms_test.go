package store

import (
	"testing"

	"github.com/yesonce/yesonce/internal/action"
)

func TestTermsAreMadeAsWhenTheyWereStored(t *testing.T) {
	r := &action.Revision{Settings: "s", Args: []byte(`{"b": {"c": [1, "x", {"d": "y"}, []], "e": {}}, "a": "é\n", "n": 4200, "z": null}`)}
	const stored = "{-7869060358642057019,-7244270356592688409,-7086510187320201441,841389643423442572,2898973263555407555," +
		"3125148827665745906,6409419047522225167,6691023276900936914,6800684773703250131}"
	if made := arrayLiteral(revisionTerms("refund", r)); made != stored {
		t.Errorf("the terms are %s", made)
	}
}
