//go:build kafka

package connect

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"kafkalag/internal/testkit/testcert"
)

const storePassword = "canary-store"

// makeStores follows the usual guides. The broker's user is the certificate's name, so all share that.
const makeStores = `
keytool() { command keytool -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -noprompt "$@"; }
sign() { openssl x509 -req -days 1 -CA "$1" -CAkey "$2" -set_serial "$3" $4; }
export12() { openssl pkcs12 -export -passout pass:$store "$@"; }

keytool -importcert -alias ca -file $ca -storepass $store -keystore trust.p12
keytool -importcert -alias ca -file $ca -storepass $store -keystore trust.jks -storetype JKS

cp trust.jks keytool.jks
keytool -genkeypair -alias client -keyalg RSA -dname CN=$name -storepass $store -keypass $keypass -keystore keytool.jks
keytool -certreq -alias client -storepass $store -keypass $keypass -keystore keytool.jks | sign $ca $cakey 1 >signed.pem
keytool -importcert -alias client -file signed.pem -storepass $store -keypass $keypass -keystore keytool.jks
keytool -importkeystore -srckeystore keytool.jks -srcstorepass $store -srcalias client -srckeypass $keypass -destkeystore keytool.p12 -deststorepass $store -destkeypass $store
keytool -importcert -alias ca -file $ca -storepass $store -keystore keytool.p12

export12 -in $certificate -inkey $key -out openssl.p12
export12 -in $certificate -inkey $key -legacy -out legacy.p12
export12 -in $ca -nokeys -out unmarked.p12
openssl pkcs12 -export -passout pass: -in $certificate -inkey $key -out open.p12
openssl ec -in $key -aes256 -passout pass:$keypass -out traditional.pem
openssl pkcs8 -topk8 -in $key -v1 PBE-SHA1-3DES -passout pass:$keypass -out pbes1.pem
openssl x509 -in $ca -outform DER -out ca.der
mkdir authorities && cp $ca authorities && echo other >authorities/README

request() { openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "$@"; }
echo basicConstraints=critical,CA:true >intermediate.ext
request -subj /CN=intermediate -keyout intermediate.key | sign $ca $cakey 2 "-extfile intermediate.ext" >intermediate.pem
request -subj /CN=$name -keyout leaf.key | sign intermediate.pem intermediate.key 3 >leaf.pem
export12 -in leaf.pem -inkey leaf.key -certfile intermediate.pem -out chain.p12
cat intermediate.pem leaf.key leaf.pem >reversed.pem
request -x509 -subj /CN=$name -keyout stranger.key -out stranger.pem
head -c 300 keytool.jks >cut.jks
head -c 300 keytool.p12 >cut.p12
base64 trust.jks >base64.jks
`

func trustPEM() string {
	return lines("ssl.truststore.type=PEM", "ssl.truststore.location="+kafka.Certs.CA)
}

func keyPEM() string {
	return lines("ssl.keystore.type=PEM", "ssl.keystore.location="+kafka.Certs.Both)
}

func TestTLS(t *testing.T) {
	certs := kafka.Certs
	must(t, script(fmt.Sprintf("name=%s ca=%s cakey=%s certificate=%s key=%s store=%s keypass=%s\n",
		testcert.Name, certs.CA, certs.CAKey, certs.Certificate, certs.Key, storePassword, testcert.KeyPassword)+makeStores))
	must(t, os.WriteFile(inScratch("windows.pem"), []byte("\ufeff"+strings.ReplaceAll(read(t, certs.CA), "\n", "\r\n")), 0o600))

	trust := func(file string) string {
		return lines("ssl.truststore.location="+file, "ssl.truststore.password="+storePassword)
	}
	keys := func(file string) string {
		return lines("ssl.keystore.location="+file, "ssl.keystore.password="+storePassword)
	}
	pair := func(certificate, key string) string {
		return lines("ssl.ca.location="+certs.CA, "ssl.certificate.location="+certificate, "ssl.key.location="+key)
	}
	inline := func(path string) string {
		return strings.ReplaceAll(strings.TrimSpace(read(t, path)), "\n", " \\\n  ")
	}
	keyPassword := "ssl.key.password=" + testcert.KeyPassword
	works := func(settings ...string) attempt {
		return attempt{broker: kafka.MutualTLS, config: "security.protocol=SSL\n" + lines(settings...)}
	}
	fails := func(refusal string, settings ...string) attempt {
		a := works(settings...)
		a.refusal = refusal
		return a
	}
	byName := func(a attempt) attempt {
		a.broker = strings.Replace(a.broker, "127.0.0.1", "localhost", 1)
		return a
	}
	try(t, map[string]attempt{
		"PEM": works(trustPEM(), keyPEM()),
		"PEM inline": works("ssl.truststore.certificates="+inline(certs.CA), "ssl.keystore.certificate.chain="+inline(certs.Certificate),
			"ssl.keystore.key="+inline(certs.EncryptedKey), keyPassword),
		"PEM saved on Windows":               works(trust("windows.pem"), keyPEM()),
		"PEM with the chain out of order":    works(trustPEM(), keys("reversed.pem")),
		"JKS":                                works(trust("trust.jks"), keys("keytool.jks"), keyPassword),
		"JKS trust store with no password":   works("ssl.truststore.location=trust.jks", keyPEM()),
		"one JKS store for both":             works(trust("keytool.jks"), keys("keytool.jks"), keyPassword),
		"PKCS#12 by keytool":                 works(trust("trust.p12"), keys("keytool.p12"), "ssl.keystore.type=PKCS12"),
		"PKCS#12 declared as JKS":            works(trust("trust.p12"), keys("keytool.p12"), "ssl.keystore.type=JKS", "ssl.truststore.type=JKS"),
		"one PKCS#12 store for both":         works(trust("keytool.p12"), keys("keytool.p12")),
		"PKCS#12 by openssl":                 works(trustPEM(), keys("openssl.p12")),
		"PKCS#12 with the old ciphers":       works(trustPEM(), keys("legacy.p12")),
		"PKCS#12 with an intermediate":       works(trustPEM(), keys("chain.p12")),
		"PKCS#12 with no password":           works(trustPEM(), "ssl.keystore.location=open.p12"),
		"kcat":                               works(pair(certs.Certificate, certs.Key)),
		"kcat with an encrypted key":         works(pair(certs.Certificate, certs.EncryptedKey), keyPassword),
		"kcat with a key of OpenSSL 1":       works(pair(certs.Certificate, "traditional.pem"), keyPassword),
		"kcat with a folder of authorities":  works("ssl.ca.location=authorities", keys("openssl.p12")),
		"kcat with verification off":         works("enable.ssl.certificate.verification=false", keyPEM()),
		"a DER authority":                    works("ssl.ca.location=ca.der", keyPEM()),
		"another name that is not looked at": byName(works(trustPEM(), keyPEM(), "ssl.endpoint.identification.algorithm=")),

		"another name":                    byName(fails("certificate is for another name", trustPEM(), keyPEM())),
		"unknown CA":                      fails("from an unknown CA; put that CA in ssl.truststore.location", keyPEM()),
		"unknown CA, name not looked at":  fails("from an unknown CA", keyPEM(), "ssl.endpoint.identification.algorithm="),
		"no client certificate":           fails("requires a client certificate; give one", trustPEM()),
		"a trust store for the key store": fails("requires a client certificate; give one", trustPEM(), keys("trust.jks")),
		"a stranger's certificate":        fails("refused the client certificate", pair("stranger.pem", "stranger.key")),
		"another certificate's key":       fails("no private key with a matching certificate", pair(certs.Certificate, "stranger.key")),
		"wrong JKS password":              fails("ssl.truststore.password does not open", trust("trust.jks"), "ssl.truststore.password=canary-wrong"),
		"wrong PKCS#12 password":          fails("ssl.keystore.password does not open", keys("keytool.p12"), "ssl.keystore.password=canary-wrong"),
		"no PKCS#12 password":             fails("needs its password; set ssl.truststore.password", "ssl.truststore.location=trust.p12"),
		"no JKS key password":             fails("ssl.key.password does not decrypt", keys("keytool.jks")),
		"wrong PEM key password":          fails("ssl.key.password does not decrypt", pair(certs.Certificate, certs.EncryptedKey), "ssl.key.password=canary-wrong"),
		"wrong OpenSSL 1 key password":    fails("ssl.key.password does not decrypt", pair(certs.Certificate, "traditional.pem"), "ssl.key.password=canary-wrong"),
		"a key under PBES1":               fails("convert it with openssl pkcs8", pair(certs.Certificate, "pbes1.pem"), keyPassword),
		"certificates that Java ignores":  fails("does not mark its certificates as trusted", trust("unmarked.p12")),
		"JKS cut short":                   fails("the JKS store is damaged", keys("cut.jks")),
		"PKCS#12 cut short":               fails("the PKCS#12 store is damaged", keys("cut.p12")),
		"a store in base64":               fails("decode its base64", trust("base64.jks")),
	})
}
