package connection

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func (c *clientConfig) tls() (config *tls.Config, err error) {
	config = &tls.Config{MinVersion: tls.VersionTLS12}
	if config.RootCAs, err = c.authorities(); err != nil {
		return nil, err
	}
	if config.Certificates, err = c.clientCertificates(); err != nil {
		return nil, err
	}
	algorithm, set := c.values["ssl.endpoint.identification.algorithm"]
	switch {
	case strings.EqualFold(c.first("enable.ssl.certificate.verification"), "false"):
		config.InsecureSkipVerify = true
	case set && (algorithm == "" || strings.EqualFold(algorithm, "none")):
		// The user's other tools skip the host name and still check the chain. Go can only skip both.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, config.RootCAs) }
	}
	return config, nil
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	intermediates := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates})
	return err
}

// authorities is nil where the system's are meant.
func (c *clientConfig) authorities() (*x509.CertPool, error) {
	key, value := c.find("ssl.truststore.certificates", "ssl.ca.pem", "ssl.truststore.location", "ssl.ca.location")
	if key == "" || value == "probe" {
		return nil, nil
	}
	trusted, err := c.openStore(key, value, secrets{store: c.first("ssl.truststore.password"), setting: "ssl.truststore.password", trustOnly: true})
	if err != nil {
		return nil, err
	}
	if len(trusted.certificates) == 0 {
		return nil, fmt.Errorf("%s holds no certificate; put the broker's CA in it", key)
	}
	pool := x509.NewCertPool()
	for _, certificate := range trusted.certificates {
		pool.AddCert(certificate)
	}
	return pool, nil
}

func (c *clientConfig) clientCertificates() ([]tls.Certificate, error) {
	var all store
	var given []string
	for _, keys := range [][]string{
		{"ssl.keystore.location"},
		{"ssl.keystore.certificate.chain", "ssl.certificate.pem", "ssl.certificate.location"},
		{"ssl.keystore.key", "ssl.key.pem", "ssl.key.location"},
	} {
		key, value := c.find(keys...)
		if key == "" {
			continue
		}
		password := c.first("ssl.keystore.password")
		one, err := c.openStore(key, value, secrets{store: password, key: cmp.Or(c.first("ssl.key.password"), password), setting: "ssl.keystore.password"})
		if err != nil {
			return nil, err
		}
		all.add(one)
		given = append(given, key)
	}
	pairs := all.pairs()
	// Java takes a key store with no key, as when one store is named for both uses, for no client certificate.
	keyless := len(all.keys) == 0 && len(given) == 1 && given[0] == "ssl.keystore.location"
	if len(pairs) == 0 && len(given) > 0 && !keyless {
		return nil, fmt.Errorf("no private key with a matching certificate is in %s; give the client's key and the certificate that was issued for it", strings.Join(given, " and "))
	}
	return pairs, nil
}

// openStore reads a setting that is PEM text, or the location of a store. OpenSSL also takes a folder of authorities.
func (c *clientConfig) openStore(key, value string, s secrets) (opened store, err error) {
	if !strings.HasSuffix(key, ".location") {
		opened, err = parsePEM([]byte(value), s)
	} else if files, notFolder := os.ReadDir(c.locate(value)); notFolder == nil && s.trustOnly {
		for _, file := range files {
			one, _ := readStore(filepath.Join(c.locate(value), file.Name()), s) // such a folder holds other files too
			opened.add(one)
		}
	} else {
		opened, err = readStore(c.locate(value), s)
	}
	if err != nil {
		return store{}, fmt.Errorf("%s: %w", key, err)
	}
	return opened, nil
}
