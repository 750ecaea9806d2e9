package rules

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/rules/gittest"
)

// BenchmarkTenThousandRules lists through the look for changes by hand that every read makes.
func BenchmarkTenThousandRules(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	common := strings.Fields("database migration test deploy branch refund cache index lock retry")
	rare := rand.NewZipf(random, 1.1, 4, 20_000)
	text := func(words int) string {
		all := []string{common[random.IntN(len(common))]}
		for range words {
			all = append(all, fmt.Sprintf("word%d", rare.Uint64()))
		}
		return strings.Join(all, " ")
	}
	dir := gittest.At(b, b.TempDir())
	for i := range 10_000 {
		dir.Write(fmt.Sprintf("projects/p%d/%d.md", i%20, i), ruleFile(text(6), text(10), text(100), "tags: ["+text(0)+"]"))
	}
	time.Sleep(fileTick)
	l := New(Options{Dir: dir.Path})
	l.shelf.rescan()

	for name, q := range map[string]Query{
		"list": {}, "search": {Text: "database migrations"}, "search a sentence": {Text: text(12)}, "filter": {Text: "lock", Tag: "test", Project: "p3"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if listing, _ := l.List(q); len(listing.Matches) == 0 {
					b.Fatal("nothing matched")
				}
			}
		})
	}
	b.Run("background scan", func(b *testing.B) {
		for b.Loop() {
			l.shelf.rescan()
		}
	})
	b.Run("first read", func(b *testing.B) {
		for b.Loop() {
			New(Options{Dir: dir.Path}).shelf.rescan()
		}
	})
}
