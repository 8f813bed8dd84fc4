//go:build kafka

package connect

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/ports"
)

const (
	krb5Module = "com.sun.security.auth.module.Krb5LoginModule"

	// Nothing is looked up in DNS, so no other KDC is ever asked.
	libdefaults = `[libdefaults]
default_realm = LAG.TEST
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
rdns = false
`
	realms  = "[realms]\nLAG.TEST = {\nkdc = %s\n}\n"
	kdcConf = `[kdcdefaults]
kdc_listen = %[1]s
kdc_tcp_listen = %[1]s
[realms]
LAG.TEST = {
database_name = %[2]s/principals
key_stash_file = %[2]s/stash
}
[logging]
kdc = FILE:%[2]s/kdc.log
`
	makeRealm = `
kdb5_util create -s -P canary-master
kadmin.local <<END
addprinc -randkey kafka/127.0.0.1
ktadd -k broker.keytab kafka/127.0.0.1
addprinc -randkey other/127.0.0.1
addprinc -randkey +requires_preauth reader
ktadd -k stale.keytab reader
ktadd -k reader.keytab reader
addprinc -randkey gone
ktadd -k gone.keytab gone
delprinc -force gone
END
`
)

var kdcAddress string

// startKDC runs MIT's KDC, and points this process and all that it starts at that one alone.
func startKDC() (stop func(), err error) {
	free, err := ports.Reserve()
	if err != nil {
		return nil, err
	}
	kdcAddress = free.String()
	err = cmp.Or(
		os.WriteFile(inScratch("krb5.conf"), fmt.Appendf([]byte(libdefaults), realms, kdcAddress), 0o600),
		os.WriteFile(inScratch("kdc.conf"), fmt.Appendf(nil, kdcConf, kdcAddress, scratch), 0o600),
		os.Setenv("KRB5_CONFIG", inScratch("krb5.conf")), os.Setenv("KRB5_KDC_PROFILE", inScratch("kdc.conf")), os.Setenv("KRB5CCNAME", inScratch("no-tickets")),
		os.Setenv("KAFKA_OPTS", ""), os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin"))
	if err != nil {
		return nil, err
	}
	if err := script(makeRealm); err != nil {
		return nil, err
	}
	// The KDC ends when standard input closes, so that it cannot outlive a test that was killed.
	kdc := exec.Command("sh", "-c", "krb5kdc -n & read -r _; kill $!; wait")
	stdin, err := kdc.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() { _, _ = stdin.Close(), kdc.Wait() }, kdc.Start()
}

func kerberosListener() []string {
	return []string{"sasl.kerberos.service.name=kafka", "listener.name.sasl_plaintext.gssapi." +
		jaas(krb5Module, "useKeyTab=true storeKey=true isInitiator=false", fmt.Sprintf("keyTab=%q", inScratch("broker.keytab")), `principal="kafka/127.0.0.1@LAG.TEST"`)}
}

func keytabConfig(protocol, keytab, principal string) string {
	return lines("security.protocol="+protocol, "sasl.mechanism=GSSAPI", "sasl.kerberos.service.name=kafka",
		jaas(krb5Module, "useKeyTab=true", "storeKey=true", fmt.Sprintf("keyTab=%q", keytab), fmt.Sprintf("principal=%q", principal)))
}

func withKeytab(keytab, principal string) attempt {
	return attempt{broker: kafka.SASL, config: keytabConfig("SASL_PLAINTEXT", keytab, principal)}
}

func TestKerberos(t *testing.T) {
	must(t, script(`
		kinit -k -t reader.keytab -c tickets reader
		kinit -k -t reader.keytab -c expired -l 1s reader
		head -c 60 tickets >cut-tickets
		head -c 60 reader.keytab >cut.keytab
		mkdir conf.d`))
	kafkatest.Eventually(t, func() error { return script("if klist -s -c expired; then exit 1; fi") })
	must(t, os.WriteFile(inScratch("conf.d/realm.conf"), fmt.Appendf(nil, realms, kdcAddress), 0o600))

	conf := func(text string) string { return "KRB5_CONFIG=" + write(t, text) }
	with := func(config string, env ...string) attempt {
		return attempt{broker: kafka.SASL, config: "security.protocol=SASL_PLAINTEXT\n" + config, env: env}
	}
	keytab := keytabConfig("SASL_PLAINTEXT", "reader.keytab", "reader")
	cached := jaas(krb5Module, "useTicketCache=true")
	jaasFile := write(t, fmt.Sprintf("KafkaClient {\n  %s required\n  useKeyTab=true\n  keyTab=%q\n  serviceName=kafka\n  principal=\"reader@LAG.TEST\";\n};\n", krb5Module, inScratch("reader.keytab")))
	fedora := "includedir " + inScratch("conf.d") + "/\n" + strings.Replace(libdefaults, "hostname = false", "hostname = fallback", 1) +
		"ticket_lifetime = 24h\ndefault_ccache_name = FILE:" + inScratch("tickets") + "\n[realms]\n# EXAMPLE.COM = {\n# }\n"
	try(t, map[string]attempt{
		"a keytab":                        withKeytab(inScratch("reader.keytab"), "reader@LAG.TEST"),
		"a principal with no realm":       withKeytab("reader.keytab", "reader"),
		"the ticket cache":                with(cached, "KRB5CCNAME=FILE:"+inScratch("tickets")),
		"a ticket cache in JAAS":          with(jaas(krb5Module, "useTicketCache=true", fmt.Sprintf("ticketCache=%q", inScratch("tickets")))),
		"kcat with a keytab":              with(lines("sasl.mechanisms=GSSAPI", "sasl.kerberos.keytab=reader.keytab", "sasl.kerberos.principal=reader@LAG.TEST")),
		"kcat with the ticket cache":      with("sasl.kerberos.service.name=kafka", "KRB5CCNAME="+inScratch("tickets")),
		"a krb5.conf as Fedora has one":   with(cached, conf(fedora), "KRB5CCNAME="),
		"a map to a host of no principal": with(keytab + "kafka-lag.broker-map=" + kafka.SASL + "=" + strings.Replace(kafka.SASL, "127.0.0.1", "localhost", 1)),
		"KAFKA_OPTS": with("", conf(libdefaults),
			"KAFKA_OPTS=-Djava.security.auth.login.config="+jaasFile+" -Djava.security.krb5.conf="+inScratch("krb5.conf")),

		"no ticket":                      with(cached).refused("no Kerberos ticket was found; run kinit"),
		"a ticket cache cut short":       with(cached, "KRB5CCNAME="+inScratch("cut-tickets")).refused("no Kerberos ticket was found"),
		"an expired ticket":              with(cached, "KRB5CCNAME="+inScratch("expired")).refused("ticket has expired; run kinit"),
		"tickets in the kernel":          with(cached, "KRB5CCNAME=KEYRING:persistent:1000").refused("is not a file"),
		"a keytab cut short":             withKeytab("cut.keytab", "reader").refused("the keytab is damaged"),
		"a stale keytab":                 withKeytab("stale.keytab", "reader").refused("not the one that the KDC has"),
		"another principal's keytab":     withKeytab("gone.keytab", "reader").refused("has no key for the principal"),
		"a principal that was deleted":   withKeytab("gone.keytab", "gone").refused("does not know the principal"),
		"a service that does not exist":  with(keytab + "sasl.kerberos.service.name=none").refused(`no such service on the host "127.0.0.1"`),
		"a service that is not the same": with(keytab + "sasl.kerberos.service.name=other").refused("the broker refused the Kerberos ticket"),
		"no krb5.conf":                   with(keytab, "KRB5_CONFIG="+inScratch("none")).refused("set KRB5_CONFIG"),
		"no KDC in krb5.conf":            with(keytab, conf(libdefaults)).refused("names no KDC for the realm"),
		"a KDC that is down":             with(keytab, conf(libdefaults+fmt.Sprintf(realms, kafka.Nowhere))).refused("no KDC answers"),
		"a silent KDC":                   with(keytab, conf(libdefaults+fmt.Sprintf(realms, silentPort(t)))).refused("no KDC answers"),
	})
}

// The call opens three connections at least: to the first address, to the broker, and one for fetches.
func TestOneTicketServesEveryConnection(t *testing.T) {
	group := lagging(t)
	issued := func() int { return strings.Count(read(t, inScratch("kdc.log")), ": ISSUE: ") }
	before := issued()
	withKeytab("reader.keytab", "reader").serve(t).Call(t, "partition_lag", args{"group": group})
	if n := issued() - before; n != 2 {
		t.Errorf("want one login and one service ticket, but the KDC issued %d tickets", n)
	}
}
