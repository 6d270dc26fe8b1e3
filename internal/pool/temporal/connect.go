// Package temporal is the pool whose episodes are played by `etude worker`
// processes. The coordinator, which is the etude that carries out the run, runs
// a workflow for each batch, and each case is an activity on the task queue of
// its benchmark. Temporal carries only names: programs and episodes travel
// through a blob store.
package temporal

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc/codes"

	"etude/internal/task"
)

// KeyVariable holds the API key, which has no place in a configuration.
const KeyVariable = "TEMPORAL_API_KEY"

const (
	defaultHeartbeat = 20 * time.Second
	// brief bounds a request that nothing should wait long for.
	brief = 5 * time.Second
)

// Settings are the configuration's section, and their JSON names its keys.
type Settings struct {
	Address   string `json:"address,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Queue begins the name of every task queue.
	Queue string `json:"queue,omitempty"`
	// TLS is implied by each of the next four, and by an API key.
	TLS        bool   `json:"tls,omitempty"`
	CA         string `json:"ca,omitempty"`
	Cert       string `json:"cert,omitempty"`
	Key        string `json:"key,omitempty"`
	ServerName string `json:"server_name,omitempty"`
	// Heartbeat is how long a worker may be silent before its episodes go to others.
	Heartbeat time.Duration `json:"heartbeat,omitempty"`
}

// A Link is the way to the server and to the blob store.
type Link struct {
	settings Settings
	client   client.Client
	blobs    blobs
}

// Dial fails unless both answer. A Misuse begins with the key at fault and a colon.
func Dial(ctx context.Context, s Settings, blobsAt string) (_ *Link, err error) {
	s.Address, s.Namespace = cmp.Or(s.Address, client.DefaultHostPort), cmp.Or(s.Namespace, client.DefaultNamespace)
	s.Queue, s.Heartbeat = cmp.Or(s.Queue, "etude"), cmp.Or(s.Heartbeat, defaultHeartbeat)
	if _, _, err := net.SplitHostPort(s.Address); err != nil || strings.Contains(s.Address, "/") {
		return nil, task.Misusef("temporal.address: want a host and a port, such as temporal.example.org:7233, not %q", s.Address)
	} else if s.Heartbeat < time.Second {
		return nil, task.Misusef("temporal.heartbeat: want 1s or longer")
	}
	options := client.Options{HostPort: s.Address, Namespace: s.Namespace, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}
	if options.ConnectionOptions.TLS, err = s.tls(); err != nil {
		return nil, err
	}
	if key := strings.TrimSpace(os.Getenv(KeyVariable)); key != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(key)
	}
	l := &Link{settings: s}
	if l.blobs, err = openBlobs(ctx, blobsAt); err != nil {
		return nil, err
	}
	if l.client, err = client.DialContext(ctx, options); err != nil {
		_ = l.blobs.Close()
		return nil, l.explain(err)
	}
	// Connecting alone proves neither the namespace nor the right to use it.
	if _, err := l.pollers(ctx, s.Queue); err != nil {
		l.Close()
		return nil, l.explain(err)
	}
	return l, nil
}

// Close comes after the end of the pool or the worker.
func (l *Link) Close() {
	l.client.Close()
	_ = l.blobs.Close()
}

func (s Settings) tls() (*tls.Config, error) {
	if !s.TLS && s.CA+s.Cert+s.Key+s.ServerName == "" {
		return nil, nil
	}
	config := &tls.Config{ServerName: s.ServerName}
	if s.CA != "" {
		text, err := readPEM("ca", s.CA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, task.Misusef("temporal.ca: %s holds no certificate; want a PEM file", s.CA)
		}
	}
	if s.Cert+s.Key == "" {
		return config, nil
	}
	cert, certErr := readPEM("cert", s.Cert)
	key, keyErr := readPEM("key", s.Key)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, task.Misusef("temporal.cert: %v", err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

func readPEM(key, file string) ([]byte, error) {
	if file == "" {
		return nil, task.Misusef("temporal.%s: cert and key go together; name both files", key)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, task.Misusef("temporal.%s: %v", key, err)
	}
	return []byte(strings.TrimPrefix(string(text), "\uFEFF")), nil
}

// explain words an error of the server's, or of the way to it.
func (l *Link) explain(err error) error {
	s := l.settings
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		return task.Misusef("temporal.namespace: the server at %s has no namespace %q", s.Address, s.Namespace)
	}
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if code := serviceerror.ToStatus(cause).Code(); code == codes.Unauthenticated || code == codes.PermissionDenied {
			return task.HostFailuref("the Temporal server at %s denies access (%v); check %s and the namespace", s.Address, cause, KeyVariable)
		}
	}
	return task.HostFailuref("no answer from the Temporal server at %s (%v); check that it runs, and the address and TLS settings", s.Address, err)
}

// queue names the task queue of a benchmark, or of the one that a task is of.
func (l *Link) queue(name string) string {
	benchmark, _, _ := strings.Cut(name, "/")
	return l.settings.Queue + "/" + benchmark
}

// pollers names the workers that have asked a queue for work in the last few minutes.
func (l *Link) pollers(ctx context.Context, queue string) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, brief)
	defer cancel()
	described, err := l.client.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	for _, poller := range described.GetPollers() {
		names = append(names, poller.GetIdentity())
	}
	return names, err
}

func sleep(ctx context.Context, span time.Duration) {
	select {
	case <-time.After(span):
	case <-ctx.Done():
	}
}
