//go:build unix

package main_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/app/bintest"
	"github.com/yesonce/yesonce/internal/postgres/pgtest"
)

// renewCertificate writes a new certificate and key, and returns a client that trusts only those.
func renewCertificate(t *testing.T, shell *bintest.Shell) *http.Client {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	certificate, roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	shell.WriteFile("cert.pem", string(certificate))
	shell.WriteFile("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
}

func TestServeSpeaksTLSAndTakesARenewedCertificateOnSIGHUP(t *testing.T) {
	t.Parallel()
	shell := bintest.NewShell(t)
	shell.WriteFile("yesonce.yaml", `{tls: {cert_file: cert.pem, key_file: key.pem}, log_level: debug, log_format: json}`)
	first := renewCertificate(t, shell)
	server := shell.StartServe("--database-url", pgtest.Empty(t))
	url := server.Await(`https://127\.0\.0\.1:\d+`)
	ask := func(client *http.Client) string {
		t.Helper()
		answer, err := client.Get(url + "/healthz")
		if err != nil {
			t.Fatal(err)
		}
		_ = answer.Body.Close()
		return answer.Header.Get("X-Request-Id")
	}
	server.Await(`"route":"/healthz".*"request_id":"` + ask(first) + `"`)

	shell.WriteFile("key.pem", "half written")
	server.Signal(syscall.SIGHUP)
	server.Await(`was not reloaded.*key\.pem is not PEM`)
	ask(first)

	second := renewCertificate(t, shell)
	server.Signal(syscall.SIGHUP)
	server.Await("reloaded the configuration")
	ask(second)
}
