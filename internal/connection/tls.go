package connection

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"
)

func (c clientConfig) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	authorities, err := c.pem([]string{"ssl.truststore.certificates", "ssl.ca.pem"}, "ssl.truststore.location", "ssl.ca.location")
	if err != nil {
		return nil, err
	}
	if authorities != nil {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New("the trust store holds no certificate")
		}
	}
	if config.Certificates, err = c.clientCertificate(); err != nil {
		return nil, err
	}
	algorithm, set := c.values["ssl.endpoint.identification.algorithm"]
	if set && (algorithm == "" || strings.EqualFold(algorithm, "none")) {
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

func (c clientConfig) clientCertificate() ([]tls.Certificate, error) {
	chain, err := c.pem([]string{"ssl.keystore.certificate.chain", "ssl.certificate.pem"}, "ssl.keystore.location", "ssl.certificate.location")
	if err != nil {
		return nil, err
	}
	key, err := c.pem([]string{"ssl.keystore.key", "ssl.key.pem"}, "ssl.keystore.location", "ssl.key.location")
	if err != nil || chain == nil && key == nil {
		return nil, err
	}
	if key, err = decryptKey(key, c.first("ssl.key.password")); err != nil {
		return nil, errors.New("the client key is encrypted, and ssl.key.password does not open it")
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("the client certificate and key do not make a pair: %w", err)
	}
	return []tls.Certificate{pair}, nil
}

func decryptKey(text []byte, password string) ([]byte, error) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "ENCRYPTED PRIVATE KEY" {
			continue
		}
		key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(password))
		if err != nil {
			return nil, err
		}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
	}
	return text, nil
}

var pemBoundary = regexp.MustCompile(`\s*(-----(?:BEGIN|END) [A-Z0-9 ]+-----)\s*`)

// pem gives the PEM text that stands in one of the inline keys, or in the file that one of the others names. It is nil if none is set.
func (c clientConfig) pem(inline []string, locations ...string) ([]byte, error) {
	text := c.first(inline...)
	if i := slices.IndexFunc(locations, func(key string) bool { return c.values[key] != "" }); text == "" && i >= 0 {
		data, err := readSmallFile(c.locate(c.values[locations[i]]))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", locations[i], err)
		}
		if text = string(data); !pemBoundary.MatchString(text) {
			return nil, fmt.Errorf("%s is not a PEM file; JKS and PKCS#12 stores are not supported, so export it with keytool or openssl", locations[i])
		}
	}
	if text == "" {
		return nil, nil
	}
	// A value continued over several lines has lost its line ends, which Java does without.
	return []byte(pemBoundary.ReplaceAllString(text, "\n$1\n")), nil
}

// locate looks for a relative path beside the config file first, since a server does not choose its working folder.
func (c clientConfig) locate(path string) string {
	beside := filepath.Join(filepath.Dir(c.path), path)
	if _, err := os.Stat(beside); err == nil && !filepath.IsAbs(path) {
		return beside
	}
	return path
}
