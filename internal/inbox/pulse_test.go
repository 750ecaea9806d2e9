package inbox

import (
	"errors"
	"testing"
)

func TestAPulseIsReadAgainUntilItSettles(t *testing.T) {
	one, torn, two := pulse{Waiting: 1, Newest: "a"}, pulse{Waiting: 1, Newest: "b"}, pulse{Waiting: 2, Newest: "b"}
	three := pulse{Waiting: 3, Newest: "c"}
	for name, reads := range map[string][]pulse{
		"a quiet gate":                      {one, one},
		"an arrival within the first read":  {torn, two, two},
		"an arrival within the second read": {one, torn, two},
		"a gate that never rests":           {one, two, three},
	} {
		t.Run(name, func(t *testing.T) {
			made := 0
			got, err := settled(func() (pulse, error) {
				if made++; made > len(reads) {
					return pulse{}, errors.New("one read too many")
				}
				return reads[made-1], nil
			})
			if want := reads[len(reads)-1]; got != want || err != nil {
				t.Errorf("got %+v, %v after %d reads, want %+v", got, err, made, want)
			}
		})
	}
}
