// Package web owns what people see: templ components, one file a page, with their embedded styles and script.
// It reads nothing and decides nothing; internal/inbox hands it what to show.
package web

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"path"
	"sync"
)

//go:embed static
var static embed.FS

// Asset is a file that browsers may keep for as long as its version stays the same.
type Asset struct {
	Body    []byte
	Version string
}

// stylesheet is made of every .css file in static, in the order of their names. A page adds styles by adding a file.
const stylesheet = "app.css"

var assets = sync.OnceValue(func() map[string]Asset {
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
	byName := map[string]Asset{}
	for name, body := range bodies {
		sum := sha256.Sum256(body)
		byName[name] = Asset{Body: body, Version: hex.EncodeToString(sum[:6])}
	}
	return byName
})

// FindAsset returns the asset that is served as /static/name.
func FindAsset(name string) (Asset, bool) {
	asset, found := assets()[name]
	return asset, found
}

// AssetURL returns an address that changes whenever the asset does.
func AssetURL(name string) string { return "/static/" + name + "?v=" + assets()[name].Version }
