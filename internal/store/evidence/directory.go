package evidence

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"github.com/yesonce/yesonce/internal/disk"
)

const (
	folderName = "history"
	markerName = "marker"
	extension  = ".seen"
	// maxReadTries covers a read that meets a write half-way.
	maxReadTries = 3
	// keptFor is how long a memory is kept after a later commit has been seen, whose presence proves all that it holds.
	keptFor = time.Minute
)

// Directory is the part of a data directory that remembers. Each process writes a file of its own, so none needs a lock.
type Directory struct {
	// Marker differs in a copy of the directory. It is empty if the directory cannot remember.
	Marker string
	// Private says that the database lives in this data directory.
	Private bool

	folder, own string
	file        *os.File // own, after WriteAndKeepOpen
	journal     journalFile
}

// Open reads a data directory's marker, and changes nothing.
func Open(dataDir string, private bool) *Directory {
	d := &Directory{Private: private, folder: filepath.Join(dataDir, folderName)}
	d.Marker, _ = fileIdentity(filepath.Join(d.folder, markerName)) // there is none until a gate has served
	d.StartFile()
	return d
}

// Create is Open for a process that will serve. The directory is usable even after an error, but remembers nothing.
func Create(dataDir string, private bool) (*Directory, error) {
	folder := filepath.Join(dataDir, folderName)
	marker := filepath.Join(folder, markerName)
	err := os.MkdirAll(folder, 0o700)
	if err == nil {
		// Opened for writing, so that a directory that has become read-only counts as none.
		err = errors.Join(createFile(marker), disk.Flush(folder), disk.Flush(dataDir))
	}
	d := Open(dataDir, private)
	if err != nil {
		d.Marker = ""
	}
	return d, err
}

func createFile(path string) error {
	file, err := openForWriting(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func openForWriting(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
}

// StartFile has Write use a new file from now on, and leaves the old one as it is.
func (d *Directory) StartFile() {
	_ = d.closeFile() // each write has reported its own error
	d.own = filepath.Join(d.folder, rand.Text()+extension)
}

// Write replaces this process's memory without waiting for the disk. That outlasts the process, if not a power cut.
// It opens the file anew, and so makes it again if someone has removed it.
func (d *Directory) Write(m Memory) error {
	return errors.Join(d.closeFile(), d.WriteAndKeepOpen(m), d.closeFile())
}

// Flush is Write, and waits for the disk.
func (d *Directory) Flush(m Memory) error {
	if err := errors.Join(d.closeFile(), d.WriteAndKeepOpen(m)); err != nil {
		return err
	}
	return errors.Join(d.file.Sync(), d.closeFile(), disk.Flush(d.folder))
}

// WriteAndKeepOpen is Write in one system call, for use at every commit. The next Write or Flush closes the file.
// It neither truncates nor renames, since either makes ext4 flush. Whatever follows the first line is stale.
func (d *Directory) WriteAndKeepOpen(m Memory) error {
	text, err := json.Marshal(m)
	if err == nil && d.file == nil {
		d.file, err = openForWriting(d.own)
	}
	if err == nil {
		_, err = d.file.WriteAt(fmt.Appendf(nil, "%s %s\n", checksum(text), text), 0)
	}
	return err
}

func (d *Directory) closeFile() error {
	file := d.file
	if d.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

func checksum(text []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text)) }

// Others returns what other processes, past and present, remember of a log.
func (d *Directory) Others(log string) []Memory {
	var memories []Memory
	d.eachOther(log, func(_ string, m Memory) { memories = append(memories, m) })
	return memories
}

// Prune removes the memories that own makes needless. Call it once their commits have been found in the database.
func (d *Directory) Prune(own Memory) {
	d.eachOther(own.Log, func(path string, m Memory) {
		if m.SeenAt.Add(keptFor).Before(own.Newest.At) {
			_ = os.Remove(path) // it only takes up room
		}
	})
}

func (d *Directory) eachOther(log string, visit func(path string, m Memory)) {
	entries, _ := os.ReadDir(d.folder) // a directory that cannot be read remembers nothing
	for _, entry := range entries {
		path := filepath.Join(d.folder, entry.Name())
		if filepath.Ext(path) != extension || path == d.own {
			continue
		}
		if m, ok := read(path); ok && m.Log == log {
			visit(path, m)
		}
	}
}

func read(path string) (m Memory, ok bool) {
	for range maxReadTries {
		content, _ := os.ReadFile(path)
		line, _, _ := bytes.Cut(content, []byte("\n"))
		if sum, text, _ := bytes.Cut(line, []byte(" ")); string(sum) == checksum(text) {
			return m, json.Unmarshal(text, &m) == nil
		}
	}
	return m, false
}
