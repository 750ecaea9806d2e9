package mcpimport

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/userfile"
)

// Write carries out the plan, and tells each step to report. The host's file changes last, so a server is never in
// neither file, and a second run finishes one that was cut short.
func (p *Plan) Write(report func(line string)) error {
	if len(p.Moved) == 0 {
		return nil
	}
	if err := cmp.Or(unchanged(p.file.path, p.file.stored), unchanged(p.configPath, p.configWas)); err != nil {
		return err
	}
	backups, err := p.backUp()
	if err != nil {
		return fmt.Errorf("cannot make a backup, so nothing was changed: %w", err)
	}
	report("Kept a backup in " + backups)
	if err := p.writeSecrets(); err != nil {
		return err
	}
	for _, path := range p.SecretFiles() {
		report("Put a credential in " + path)
	}
	if !bytes.Equal(p.configText, p.configWas) {
		if err := p.writeConfig(report); err != nil {
			return err
		}
		report("Wrote " + p.configPath)
	}
	if err := userfile.Write(p.file.path, p.hostText); err != nil {
		return fmt.Errorf("the gate has the servers, but so does %s; repeat this command once its file can be written: %w", p.Host.Title, err)
	}
	report("Wrote " + p.file.path)
	return nil
}

func unchanged(path string, was []byte) error {
	if now, _ := readLimited(path); !bytes.Equal(now, was) {
		return fmt.Errorf("%s changed while it was being read; nothing was written, so repeat this command", path)
	}
	return nil
}

// backUp keeps copies away from the project, where git would pick them up.
func (p *Plan) backUp() (dir string, err error) {
	parent := filepath.Join(p.file.home, ".yesonce", "backups")
	if err := userfile.PrivateDir(parent); err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp(parent, time.Now().Format("2006-01-02-150405-")); err != nil {
		return "", err
	}
	if p.configWas != nil {
		err = os.WriteFile(filepath.Join(dir, config.DefaultName), p.configWas, 0o600)
	}
	return dir, cmp.Or(err, os.WriteFile(filepath.Join(dir, filepath.Base(p.file.path)), p.file.stored, 0o600))
}

// writeSecrets makes an empty file for a value that the user has to give, so that it is private from the start.
func (p *Plan) writeSecrets() error {
	for _, s := range p.secrets.added {
		if err := userfile.PrivateDir(p.secrets.dir); err != nil {
			return err
		}
		if !exists(s.path) {
			if err := os.WriteFile(s.path, []byte(s.value), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeConfig allows for a credential that looks like any other text: nobody may read it who could not before.
func (p *Plan) writeConfig(report func(line string)) error {
	if p.configWas == nil {
		return os.WriteFile(p.configPath, p.configText, 0o600)
	}
	info, err := os.Stat(p.configPath)
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o077 != 0 && !everyoneReads(p.file.path) {
		if err := os.Chmod(p.configPath, info.Mode().Perm()&0o700); err != nil {
			return fmt.Errorf("more people can read %s than %s, and that cannot be changed: %w", p.configPath, p.file.path, err)
		}
		report(fmt.Sprintf("Made %s private, as %s is", p.configPath, p.file.path))
	}
	return userfile.Write(p.configPath, p.configText)
}

func everyoneReads(path string) bool {
	path, err := filepath.EvalSymlinks(path)
	for needed := fs.FileMode(0o004); err == nil; path, needed = filepath.Dir(path), 0o001 {
		if info, err := os.Stat(path); err != nil || info.Mode()&needed == 0 {
			return false
		}
		if path == filepath.Dir(path) {
			return true
		}
	}
	return false
}
