// Package web owns what people see: templ components, one file a page, with their embedded styles and script.
// It reads nothing and decides nothing; internal/server/inbox hands it what to show.
package web

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
)

//go:embed static
var static embed.FS

// stylesheet is made of every .css file in static, in the order of their names. A page adds styles by adding a file.
const stylesheet = "app.css"

// Assets holds the embedded files by name. Nobody may change it.
var Assets = sync.OnceValue(func() map[string][]byte {
	bodies := map[string][]byte{}
	err := fs.WalkDir(static, "static", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := entry.Name()
		if path.Ext(name) == ".css" {
			name = stylesheet
		}
		body, err := static.ReadFile(file)
		bodies[name] = append(bodies[name], body...)
		return err
	})
	if err != nil {
		panic("web: embedded files are unreadable: " + err.Error())
	}
	return bodies
})

// AssetVersion changes whenever any asset does. It is one for all, because modules import each other by relative addresses.
var AssetVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(Assets())) {
		sum.Write(Assets()[name])
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

// AssetURL returns an address whose content never changes, so that browsers may keep it.
func AssetURL(name string) string { return "/static/" + AssetVersion() + "/" + name }

// modules names the script's files, which a page asks for all at once.
var modules = sync.OnceValue(func() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(Assets())), func(name string) bool { return path.Ext(name) != ".js" })
})
