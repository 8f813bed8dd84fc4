// Package mcpconfig edits the list of servers in an agent's configuration, and leaves every other byte as it is.
package mcpconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

// A Field is one setting of a server. Its value is a string, an int or a []string.
type Field struct {
	Key   string
	Value any
}

// A Server is what a file says of one. A setting of the wrong type reads as missing.
type Server map[string]any

// Command is the program that the agent starts.
func (s Server) Command() string {
	command, _ := s["command"].(string)
	return command
}

// List gives a setting that is a list of strings.
func (s Server) List(key string) []string {
	items, _ := s[key].([]any)
	var list []string
	for _, item := range items {
		if text, isText := item.(string); isText {
			list = append(list, text)
		}
	}
	return list
}

func (s Server) has(field Field) bool {
	if list, isList := field.Value.([]string); isList {
		return slices.Equal(list, s.List(field.Key))
	}
	return encode(field.Value) == encode(s[field.Key])
}

// A syntax is one parsed text. Each edit gives the whole new text.
type syntax interface {
	// servers is the decoded list, or nil if there is none.
	servers() any
	add(name string, fields []Field) string
	// set is for a server that has a command.
	set(name string, field Field) string
	remove(name string) string
}

// A File is a configuration that could be parsed.
type File struct {
	Servers map[string]Server

	path, mark, text string
	syntax           syntax
}

// Parse reads Codex's TOML or, under any other name, JSON with comments. Its errors quote nothing, since these files hold secrets.
func Parse(path, content string) (*File, error) {
	text := strings.TrimPrefix(content, byteOrderMark)
	f := &File{Servers: map[string]Server{}, path: path, mark: content[:len(content)-len(text)], text: text}
	parse := parseJSON
	if filepath.Ext(path) == ".toml" {
		parse = parseTOML
	}
	var err error
	if f.syntax, err = parse(text); err != nil {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return nil, errors.New("it is not saved as UTF-8")
		}
		return nil, err
	}
	listed := f.syntax.servers()
	servers, isMap := listed.(map[string]any)
	if listed != nil && !isMap {
		return nil, errors.New("its list of servers does not map names to servers")
	}
	for name, server := range servers {
		f.Servers[name], _ = server.(map[string]any)
	}
	return f, nil
}

// String is the file's content.
func (f *File) String() string { return f.mark + f.text }

// With adds a server, or sets these fields of one that has a command and keeps its others.
func (f *File) With(name string, fields []Field) (_ *File, err error) {
	if _, exists := f.Servers[name]; !exists {
		return f.edited(f.syntax.add(name, fields))
	}
	for _, field := range fields {
		if !f.Servers[name].has(field) {
			if f, err = f.edited(f.syntax.set(name, field)); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

// Without removes a server.
func (f *File) Without(name string) (*File, error) {
	if _, exists := f.Servers[name]; !exists {
		return f, nil
	}
	return f.edited(f.syntax.remove(name))
}

// edited parses the result, so that a layout nobody foresaw gives an error and never a broken file.
func (f *File) edited(text string) (*File, error) {
	edited, err := Parse(f.path, f.mark+text)
	if err != nil {
		return nil, fmt.Errorf("it cannot be edited safely: after the edit %w", err)
	}
	return edited, nil
}

// encode writes a value on one line, in a form that is both JSON and TOML.
func encode(value any) string {
	if list, isList := value.([]string); isList {
		items := slices.Clone(list)
		for i := range items {
			items[i] = encode(items[i])
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what cannot be encoded, such as TOML's nan, equals no field
	return strings.TrimSpace(b.String())
}

// newlineOf goes by the first line.
func newlineOf(text string) string {
	if line, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(line, "\r") {
		return "\r\n"
	}
	return "\n"
}

// withLastLineEnded lets more lines follow.
func withLastLineEnded(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + newlineOf(text)
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// indentAt is the indentation of the line that holds an offset.
func indentAt(text string, at int) string {
	line := text[lineStart(text, at):at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
