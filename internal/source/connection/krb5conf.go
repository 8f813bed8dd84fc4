package connection

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// krb5Conf is the machine's Kerberos settings.
type krb5Conf struct {
	*config.Config
	ticketCache string
}

var (
	krb5Include     = lazy.Regexp(`(?m)^(include|includedir)[ \t]+(.*\S)`)
	krb5Included    = lazy.Regexp(`^[\w-]+$|^[^.].*\.conf$`)
	krb5TicketCache = lazy.Regexp(`(?m)^\s*default_ccache_name\s*=\s*(\S+)`)
	// krb5Unused are settings that change nothing here, and whose usual values the library refuses.
	krb5Unused = lazy.Regexp(`(?m)^\s*(dns_canonicalize_hostname|kdc_timesync|ticket_lifetime|renew_lifetime)\s*=.*`)
)

func readKrb5Conf() (krb5Conf, error) {
	var texts []string
	for _, path := range filepath.SplitList(cmp.Or(jvmProperty("java.security.krb5.conf"), os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")) {
		texts = append(texts, withIncluded(path, map[string]bool{})...)
	}
	if len(texts) == 0 {
		return krb5Conf{}, errors.New("the Kerberos settings were not found; set KRB5_CONFIG in kafka-lag's environment to the path of your krb5.conf")
	}
	// In Kerberos the first value of a setting counts, and in the library the last. It also keeps only the last file's realms.
	merged := "[libdefaults]\ndns_lookup_kdc = true\n" // the default of MIT's tools and of Java
	var realms []config.Realm
	for _, text := range slices.Backward(texts) {
		one, err := parseKrb5Conf(text)
		if err != nil {
			return krb5Conf{}, err
		}
		merged, realms = merged+"\n[next file]\n"+text, append(realms, one.Realms...)
	}
	all, err := parseKrb5Conf(merged)
	if err != nil {
		return krb5Conf{}, err
	}
	all.Realms = realms
	// This puts TCP first. Where a firewall drops UDP, the library would wait for it longer than a call may.
	all.LibDefaults.UDPPreferenceLimit = min(all.LibDefaults.UDPPreferenceLimit, 2)
	cache := "/tmp/krb5cc_%{uid}"
	if match := krb5TicketCache().FindStringSubmatch(strings.Join(texts, "\n")); match != nil {
		cache = match[1]
	}
	uid := strconv.Itoa(os.Getuid())
	return krb5Conf{all, strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{TEMP}", os.TempDir()).Replace(cache)}, nil
}

func parseKrb5Conf(text string) (*config.Config, error) {
	conf, err := config.NewFromString(krb5Unused().ReplaceAllString(krb5Include().ReplaceAllString(text, ""), ""))
	if err != nil && !is[config.UnsupportedDirective](err) {
		return nil, fmt.Errorf("krb5.conf cannot be read; correct it, or point KRB5_CONFIG at another (%s)", quote.Text(err.Error()))
	}
	return conf, nil
}

// withIncluded gives the text of a file and of those that it includes, which the library does not follow. Missing files are passed over.
func withIncluded(path string, seen map[string]bool) []string {
	text, err := readText(path)
	if err != nil || seen[path] {
		return nil
	}
	seen[path] = true
	texts := []string{string(text)}
	for _, match := range krb5Include().FindAllStringSubmatch(string(text), -1) {
		if match[1] == "include" {
			texts = append(texts, withIncluded(match[2], seen)...)
			continue
		}
		entries, _ := os.ReadDir(match[2])
		for _, entry := range entries {
			if krb5Included().MatchString(entry.Name()) {
				texts = append(texts, withIncluded(filepath.Join(match[2], entry.Name()), seen)...)
			}
		}
	}
	return texts
}
