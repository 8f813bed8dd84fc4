// Package testcert makes throwaway TLS files for tests.
package testcert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/youmark/pkcs8"
)

const (
	// Name is the certificate's common name. It is valid for 127.0.0.1 alone, as a server and as a client.
	Name = "test"
	// KeyPassword opens Files.EncryptedKey.
	KeyPassword = "canary-key-password"
)

// Files are the paths of PEM files. Both holds the key and then the certificate, as a Java key store does.
type Files struct {
	CA, CAKey, Certificate, Key, EncryptedKey, Both string
}

// Write makes an authority, and one certificate that it signed, in dir.
func Write(dir string) (Files, error) {
	return write(dir, &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
}

// WriteFor is Write with a certificate that is valid for one host name, and no address.
func WriteFor(dir, host string) (Files, error) {
	return write(dir, &x509.Certificate{DNSNames: []string{host}})
}

func write(dir string, leaf *x509.Certificate) (Files, error) {
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caErr, keyErr); err != nil {
		return Files{}, err
	}
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test authority"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf.Subject, leaf.NotBefore, leaf.NotAfter = pkix.Name{CommonName: Name}, from, until

	var errs []error
	encode := func(kind string) func([]byte, error) []byte {
		return func(der []byte, err error) []byte {
			errs = append(errs, err)
			return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
		}
	}
	write := func(name string, text []byte) string {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), text, 0o600))
		return filepath.Join(dir, name)
	}
	certificate := encode("CERTIFICATE")(x509.CreateCertificate(rand.Reader, leaf, ca, key.Public(), caKey))
	plainKey := encode("PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(key))
	files := Files{
		CA:           write("ca.pem", encode("CERTIFICATE")(x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey))),
		CAKey:        write("ca-key.pem", encode("PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(caKey))),
		Certificate:  write("certificate.pem", certificate),
		Key:          write("key.pem", plainKey),
		EncryptedKey: write("encrypted-key.pem", encode("ENCRYPTED PRIVATE KEY")(pkcs8.MarshalPrivateKey(key, []byte(KeyPassword), nil))),
		Both:         write("both.pem", slices.Concat(plainKey, certificate)),
	}
	return files, errors.Join(errs...)
}
