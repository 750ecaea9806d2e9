package rules

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// What a word counts for, by where it stands. However often it stands there, it counts once.
const (
	titleWeight   = 4
	triggerWeight = 3
	tagWeight     = 2
	bodyWeight    = 1

	maxWordBytes = 64 // bytes; anything longer is data, and is not stemmed
	maxStems     = 100_000
)

// terms are the stemmed words of a rule, in order of their text.
type terms struct {
	list []term
	// spellings are its words that are more than their stems, as "migration" is more than "migrat".
	spellings []word
	// norm and saidNorm are the lengths of the vectors of weight and of said, without the vague words.
	norm, saidNorm float64
}

type term struct {
	text   string
	weight float32
	said   float32 // the part of weight from the title and the body, which say what to do
	vague  bool
}

// word is a word as it is spelt, and its stem.
type word struct{ text, stem string }

// ruleWords are in most rules, whatever they are about.
var ruleWords = []string{"alway", "never", "must", "use", "rule", "make", "sure"}

func isFiller(stem string) bool { return english.IsStopWord(stem) || slices.Contains(ruleWords, stem) }

// isVague reports whether two rules that share a word are no more alike for that.
func isVague(stem string) bool { return isFiller(stem) || stem == "run" || stem == "everi" }

func termsOf(r *Rule) terms {
	var t terms
	byStem, spellings := map[string]term{}, map[word]bool{}
	for _, part := range []struct {
		text         string
		weight, said float32
	}{
		{r.Title, titleWeight, titleWeight}, {r.Trigger, triggerWeight, 0}, {strings.Join(r.Tags, " "), tagWeight, 0}, {r.Body, bodyWeight, bodyWeight},
	} {
		counted := map[string]bool{}
		for w := range words(part.text, true) {
			if !strings.HasPrefix(w.stem, w.text) && !spellings[w] {
				t.spellings, spellings[w] = append(t.spellings, w), true
			}
			if sum := byStem[w.stem]; !counted[w.stem] {
				byStem[w.stem], counted[w.stem] = term{text: w.stem, weight: sum.weight + part.weight, said: sum.said + part.said}, true
			}
		}
	}
	t.list = make([]term, 0, len(byStem))
	for _, each := range byStem {
		if each.vague = isVague(each.text); !each.vague {
			t.norm, t.saidNorm = t.norm+float64(each.weight*each.weight), t.saidNorm+float64(each.said*each.said)
		}
		t.list = append(t.list, each)
	}
	slices.SortFunc(t.list, func(a, b term) int { return cmp.Compare(a.text, b.text) })
	t.norm, t.saidNorm = math.Sqrt(t.norm), math.Sqrt(t.saidNorm)
	return t
}

// likeness is the cosine between two rules: 0 if they share no word, 1 if they have the same words in the same places.
// It is at most twice that of what they say, since many rules have one trigger or tag.
func (t terms) likeness(other terms) float64 {
	var shared, said float32
	for a, b := t.list, other.list; len(a) > 0 && len(b) > 0; {
		switch order := strings.Compare(a[0].text, b[0].text); {
		case order < 0:
			a = a[1:]
		case order > 0:
			b = b[1:]
		default:
			if !a[0].vague {
				shared, said = shared+a[0].weight*b[0].weight, said+a[0].said*b[0].said
			}
			a, b = a[1:], b[1:]
		}
	}
	if said == 0 {
		return 0
	}
	return min(float64(shared)/(t.norm*other.norm), 2*float64(said)/(t.saidNorm*other.saidNorm))
}

// stemsOf returns the stems of a text that are not vague.
func stemsOf(text string) map[string]bool {
	stems := map[string]bool{}
	for w := range words(text, false) {
		if !isVague(w.stem) {
			stems[w.stem] = true
		}
	}
	return stems
}

// fold removes what a search should not depend on: case, accents, character widths and invisible characters.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if accent := r >= 0x300 && r <= 0x36f; accent || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(text))))
}

func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer))
}

// languageNames keeps C++ and C# apart from each other, and from C.
var languageNames = lazy.Regexp(`\b[cg]\+\+|\b[cf]#`)

func spellOutLanguages(text string) string {
	if !strings.Contains(text, "++") && !strings.Contains(text, "c#") && !strings.Contains(text, "f#") {
		return text
	}
	return languageNames().ReplaceAllStringFunc(text, func(name string) string {
		if name[1] == '#' {
			return name[:1] + "sharp "
		}
		return name[:1] + "pp "
	})
}

// words yields the words of a text. A script that puts no space between words is cut into pairs of characters,
// and with singles into single ones too.
func words(text string, singles bool) iter.Seq[word] {
	return func(yield func(word) bool) {
		separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) }
		for run := range strings.FieldsFuncSeq(spellOutLanguages(fold(text)), separates) {
			for run != "" {
				first, _ := utf8.DecodeRuneInString(run)
				end := strings.IndexFunc(run, func(r rune) bool { return unspaced(r) != unspaced(first) })
				if end < 0 {
					end = len(run)
				}
				if unspaced(first) && !yieldPairs([]rune(run[:end]), singles, yield) || !unspaced(first) && !yield(stemmed(run[:end])) {
					return
				}
				run = run[end:]
			}
		}
	}
}

func yieldPairs(run []rune, singles bool, yield func(word) bool) bool {
	whole := func(characters []rune) word {
		text := string(characters)
		return word{text, text}
	}
	for i := range run {
		if (singles || len(run) == 1) && !yield(whole(run[i:i+1])) || i > 0 && !yield(whole(run[i-1:i+1])) {
			return false
		}
	}
	return true
}

// stems remembers each word's stem: stemming is slow, and rules then share one copy of each.
var stems = memory[word]{limit: maxStems}

func stemmed(text string) word {
	if len(text) > maxWordBytes {
		return word{text, text}
	}
	w, known := stems.get(text)
	if !known {
		text = strings.Clone(text)
		w = word{text, english.Stem(text, false)}
		stems.put(text, w, 1)
	}
	return w
}
