package dump

import (
	"strings"

	"kafkalag/internal/text/lazy"
)

// plainWords matches whole words of letters, digits and the punctuation of thread names, and then a URL's scheme.
var plainWords = lazy.Regexp(`^(?:[\pL\pN_.#$|-]*(?:[ ()\[\]{}]|$))*(?:[\w.+-]+://)?`)

// shownName keeps only the plain start of a thread's name. Pools and HTTP clients name a thread after the URL,
// the connection string or the request that it works on, and any of those can hold a password.
func shownName(name string) string {
	if plain := plainWords().FindString(name); plain != name {
		return plain + "…"
	}
	return name
}

// shownFile drops the user and the password of code that was loaded from a URL.
func shownFile(file string) string {
	if !strings.Contains(file, "://") {
		return file
	}
	return file[strings.LastIndex(file, "@")+1:]
}
