package connection

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"kafkalag/internal/text/lazy"
)

// A store is the certificates and private keys of a file in any format.
type store struct {
	certificates []*x509.Certificate
	keys         []crypto.PrivateKey
}

// secrets open a store.
type secrets struct {
	store, key string
	// setting is where the store's password is given.
	setting string
	// trustOnly leaves private keys encrypted.
	trustOnly bool
}

func (s secrets) wrongPassword() error {
	if s.store == "" {
		return fmt.Errorf("the store needs its password; set %s", s.setting)
	}
	return fmt.Errorf("%s does not open the store; correct it", s.setting)
}

var errKeyPassword = errors.New("the private key is encrypted, and ssl.key.password does not decrypt it; correct the password")

// readStore goes by the content. The declared type is often wrong, since Java opens a PKCS#12 store as JKS too.
func readStore(path string, s secrets) (store, error) {
	data, err := readSmallFile(path)
	if err != nil {
		return store{}, err
	}
	const jksMagic, jceksMagic, derSequence = "\xfe\xed\xfe\xed", "\xce\xce\xce\xce", "\x30"
	switch text := decodeText(data); {
	case bytes.HasPrefix(data, []byte(jksMagic)):
		return parseJKS(data, s)
	case bytes.HasPrefix(data, []byte(jceksMagic)):
		return store{}, errors.New("it is a JCEKS store; convert it with keytool -importkeystore -deststoretype PKCS12")
	case pemBoundary().Match(text):
		return parsePEM(text, s)
	case bytes.HasPrefix(data, []byte(derSequence)):
		if certificates, err := x509.ParseCertificates(data); err == nil {
			return store{certificates: certificates}, nil
		}
		return parsePKCS12(data, s)
	}
	return store{}, errors.New("it is not a PEM, PKCS#12 or JKS file; if it came from a Kubernetes secret, decode its base64")
}

var pemBoundary = lazy.Regexp(`\s*(-----(?:BEGIN|END) [A-Z0-9 ]+-----)\s*`)

func parsePEM(text []byte, s secrets) (store, error) {
	// A value continued over several lines has lost its line ends, which Java does without.
	text = pemBoundary().ReplaceAll(bytes.ReplaceAll(text, []byte(`\n`), []byte("\n")), []byte("\n$1\n"))
	var found store
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		switch {
		case block.Type == "CERTIFICATE":
			found.addCertificate(block.Bytes)
		case strings.HasSuffix(block.Type, "PRIVATE KEY") && !s.trustOnly:
			key, err := parsePEMKey(block, []byte(s.key))
			if err != nil {
				return store{}, err
			}
			found.keys = append(found.keys, key)
		}
	}
	return found, nil
}

func parsePEMKey(block *pem.Block, password []byte) (key crypto.PrivateKey, err error) {
	der, failure := block.Bytes, errors.New("the private key is damaged, or is not an RSA, EC or Ed25519 key; export it again")
	if x509.IsEncryptedPEMBlock(block) { //nolint:staticcheck // weak, but what OpenSSL 1 wrote
		der, _ = x509.DecryptPEMBlock(block, password) //nolint:staticcheck // the same
		failure = errKeyPassword
	}
	switch block.Type {
	case "ENCRYPTED PRIVATE KEY":
		key, err = pkcs8.ParsePKCS8PrivateKey(der, password)
		if failure = errKeyPassword; err != nil && mentions(err)("only PBES2", "unsupported") {
			failure = errors.New("the private key is encrypted by an old scheme; convert it with openssl pkcs8 -topk8 -v2 aes-256-cbc")
		}
	case "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(der)
	case "EC PRIVATE KEY":
		key, err = x509.ParseECPrivateKey(der)
	default:
		key, err = x509.ParsePKCS8PrivateKey(der)
	}
	if err != nil {
		return nil, failure
	}
	return key, nil
}

func parsePKCS12(data []byte, s secrets) (store, error) {
	certificates, err := pkcs12.DecodeTrustStore(data, s.store)
	if err == nil {
		return store{certificates: certificates}, nil
	}
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return store{}, s.wrongPassword()
	}
	key, first, others, err := pkcs12.DecodeChain(data, s.store)
	switch {
	case err == nil:
		return store{append([]*x509.Certificate{first}, others...), []crypto.PrivateKey{key}}, nil
	case mentions(err)("private key missing"):
		return store{}, errors.New("the PKCS#12 store has no key, and does not mark its certificates as trusted; import them with keytool -importcert, or give them as a PEM file")
	case mentions(err)("exactly one key"):
		return store{}, errors.New("the PKCS#12 store has several keys; copy the client's into a store of its own with keytool -importkeystore -srcalias")
	}
	return store{}, errors.New("the PKCS#12 store is damaged, or its key has a password of its own; export it again with one password")
}

func parseJKS(data []byte, s secrets) (store, error) {
	jks := keystore.New(keystore.WithOrderedAliases())
	if err := jks.Load(bytes.NewReader(data), []byte(s.store)); err != nil {
		if !mentions(err)("invalid digest") {
			return store{}, errors.New("the JKS store is damaged; copy it again, as a binary file")
		}
		if s.store != "" { // with no password Java reads the certificates unchecked, and the library has them by now
			return store{}, s.wrongPassword()
		}
	}
	var found store
	for _, alias := range jks.Aliases() {
		if trusted, err := jks.GetTrustedCertificateEntry(alias); err == nil {
			found.addCertificate(trusted.Certificate.Content)
			continue
		}
		chain, _ := jks.GetPrivateKeyEntryCertificateChain(alias) // there is no third kind of entry
		for _, certificate := range chain {
			found.addCertificate(certificate.Content)
		}
		if s.trustOnly {
			continue
		}
		entry, locked := jks.GetPrivateKeyEntry(alias, []byte(s.key))
		key, unreadable := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		if cmp.Or(locked, unreadable) != nil {
			return store{}, errKeyPassword
		}
		found.keys = append(found.keys, key)
	}
	return found, nil
}

// addCertificate passes over one that Go cannot parse, as a bundle of old authorities may hold.
func (s *store) addCertificate(der []byte) {
	if certificate, err := x509.ParseCertificate(der); err == nil {
		s.certificates = append(s.certificates, certificate)
	}
}

func (s *store) add(other store) {
	s.certificates, s.keys = append(s.certificates, other.certificates...), append(s.keys, other.keys...)
}

// pairs gives each key with its certificate and that one's issuers, in whatever order the store has them.
func (s *store) pairs() []tls.Certificate {
	var pairs []tls.Certificate
	for _, key := range s.keys {
		signer, signs := key.(crypto.Signer)
		pair := tls.Certificate{PrivateKey: key}
		next := func(c *x509.Certificate) bool {
			return signs && signer.Public().(interface{ Equal(crypto.PublicKey) bool }).Equal(c.PublicKey)
		}
		left := slices.Clone(s.certificates)
		for i := slices.IndexFunc(left, next); i >= 0; i = slices.IndexFunc(left, next) {
			link := left[i]
			pair.Certificate, left = append(pair.Certificate, link.Raw), slices.DeleteFunc(left, link.Equal)
			next = func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, link.RawIssuer) }
		}
		if len(pair.Certificate) > 0 {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}
