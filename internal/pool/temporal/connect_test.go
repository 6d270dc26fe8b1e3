package temporal_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"etude/internal/pool/temporal"
	"etude/internal/task"
)

// certify writes a self-signed certificate and its key, as Notepad would save them.
func certify(t *testing.T, name string) (certFile, keyFile string, pair tls.Certificate) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour)}
	cert := must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	write := func(kind string, data []byte) string {
		file, text := filepath.Join(t.TempDir(), "file.pem"), string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}))
		if err := os.WriteFile(file, []byte("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		return file
	}
	pair = tls.Certificate{Certificate: [][]byte{cert}, PrivateKey: key, Leaf: must(x509.ParseCertificate(cert))}
	return write("CERTIFICATE", cert), write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))), pair
}

// gate stands before the development server, which has neither TLS nor keys,
// and wants a client certificate and an API key. It returns settings that pass.
func gate(t *testing.T, apiKey string) temporal.Settings {
	ca, _, own := certify(t, "temporal.test")
	cert, key, client := certify(t, "worker.test")
	plain := &http.Transport{Protocols: new(http.Protocols)}
	plain.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	proxy.Transport, proxy.ErrorLog = plain, log.New(io.Discard, "", 0)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+apiKey {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	front.EnableHTTP2, front.Config.ErrorLog = true, proxy.ErrorLog
	front.TLS = &tls.Config{Certificates: []tls.Certificate{own}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	front.TLS.ClientCAs.AddCert(client.Leaf)
	front.StartTLS()
	t.Cleanup(front.Close)
	return temporal.Settings{Address: front.Listener.Addr().String(), CA: ca, Cert: cert, Key: key, ServerName: "temporal.test"}
}

func TestTLSAndAPIKey(t *testing.T) {
	good := gate(t, "invented")
	t.Setenv(temporal.KeyVariable, "invented\n")
	s := newSite(t)
	s.settings = good
	s.worker(passing())
	must(s.start(t.Context(), s.pool(), s.batch(1, 3, nil))())

	for want, spoil := range map[string]func(*temporal.Settings){
		"unknown authority":           func(s *temporal.Settings) { s.CA = good.Cert },
		"valid for temporal.test, no": func(s *temporal.Settings) { s.ServerName = "other.test" },
		"TLS settings":                func(s *temporal.Settings) { s.Cert, s.Key = "", "" },
		// A key is never sent in the clear.
		"does not look like a TLS handshake": func(s *temporal.Settings) { *s = temporal.Settings{Address: server.Address} },
	} {
		settings := good
		spoil(&settings)
		_, err := temporal.Dial(t.Context(), settings, s.blobs)
		wantFailure(t, err, want)
	}
	t.Setenv(temporal.KeyVariable, "mistaken")
	_, err := temporal.Dial(t.Context(), good, s.blobs)
	if wantFailure(t, err, "check "+temporal.KeyVariable); strings.Contains(err.Error(), "mistaken") {
		t.Errorf("the key is in %q", err)
	}
}

func TestMistakesNameTheirKey(t *testing.T) {
	cert, key, _ := certify(t, "one.test")
	other, _, _ := certify(t, "other.test")
	for want, s := range map[string]temporal.Settings{
		"temporal.namespace: the server at":     {Namespace: "nobody"},
		"temporal.ca: open":                     {CA: cert + ".gone"},
		"temporal.ca: " + key + " holds no":     {CA: key},
		"temporal.key: cert and key go":         {Cert: cert},
		"temporal.cert: tls: private key does":  {Cert: other, Key: key},
		"temporal.heartbeat: want 1s or longer": {Heartbeat: time.Millisecond},
	} {
		s.Address = server.Address
		if _, err := temporal.Dial(t.Context(), s, t.TempDir()); !task.IsMisuse(err) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
