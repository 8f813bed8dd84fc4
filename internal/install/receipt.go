package install

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// receiptName is kept in the skill's folder, which lasts as long as the entries that the receipt is about.
const receiptName = ".kafka-lag-install.json"

// A receipt holds what uninstall cannot tell from the files themselves. Its paths are relative, since a project may move.
type receipt struct {
	// Skill is the checksum of the SKILL.md that install wrote. Any other is the user's.
	Skill uint32 `json:"skill,omitempty"`
	// Folders are those that install made.
	Folders []string `json:"folders,omitempty"`
	// Residues are by configuration file.
	Residues map[string]residue `json:"residues,omitempty"`

	folder string
}

// A residue is what stays in a file when the entry is removed again, such as an empty list of servers.
// It covers only text that install wrote or replaced, so it holds nothing of the user's but blanks.
type residue struct {
	// Checksum is that of the file without the entry. If it differs, the file has moved on, and the residue stays.
	Checksum uint32 `json:"checksum"`
	Start    int    `json:"start"`
	End      int    `json:"end"`
	Was      string `json:"was,omitempty"`
	NewFile  bool   `json:"new_file,omitempty"`
}

func parseReceipt(file *change) (*receipt, error) {
	r := &receipt{folder: filepath.Dir(file.path)}
	if file.before.exists && json.Unmarshal([]byte(file.before.text), r) != nil {
		return nil, errors.New("it is damaged; delete it")
	}
	if r.Residues == nil {
		r.Residues = map[string]residue{}
	}
	return r, nil
}

func (r *receipt) content() content {
	text, _ := json.MarshalIndent(r, "", "  ") // it has only strings and numbers
	return content{string(text) + "\n", true}
}

func (r *receipt) key(path string) string {
	if relative, err := filepath.Rel(r.folder, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// wrote overlooks line ends, which git may convert in a project's copy.
func (r *receipt) wrote(skill string) bool {
	return r.Skill == checksum(strings.ReplaceAll(skill, "\r\n", "\n")) && r.Skill != 0
}

// noteResidue records how the file without its new entry differs from the original.
func (r *receipt) noteResidue(file *change, without string) {
	original := file.before.text
	if without == original && file.before.exists {
		return
	}
	start, kept := 0, 0
	for start < min(len(original), len(without)) && original[start] == without[start] {
		start++
	}
	for start+kept < min(len(original), len(without)) && original[len(original)-1-kept] == without[len(without)-1-kept] {
		kept++
	}
	r.Residues[r.key(file.path)] = residue{checksum(without), start, len(without) - kept, original[start : len(original)-kept], !file.before.exists}
}

// restore gives the original of a file whose entry has been removed, if nothing else in it has changed.
func (r *receipt) restore(path, without string) content {
	left, found := r.Residues[r.key(path)]
	if !found || left.Checksum != checksum(without) || !slices.IsSorted([]int{0, left.Start, left.End, len(without)}) {
		return content{without, true}
	}
	delete(r.Residues, r.key(path))
	return content{without[:left.Start] + left.Was + without[left.End:], !left.NewFile}
}

// noteFolders records those that must be made for a file.
func (r *receipt) noteFolders(path string) {
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) && !slices.Contains(r.Folders, r.key(folder)) {
			r.Folders = append(r.Folders, r.key(folder))
		}
	}
}

// removeFolders removes those around a deleted file that install made and that are empty now.
func (r *receipt) removeFolders(path string) {
	for folder := filepath.Dir(path); slices.Contains(r.Folders, r.key(folder)) && os.Remove(folder) == nil; {
		folder = filepath.Dir(folder)
	}
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }
