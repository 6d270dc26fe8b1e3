package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// An Address is a host and a port, in the one spelling that the proxy compares.
type Address string

// ParseHost reads NAME or NAME:PORT. A bare name means port 443.
func ParseHost(text string) (Address, error) {
	u, err := url.Parse("https://" + text)
	if err != nil || u.Host != text || !valid(u) {
		return "", fmt.Errorf("%q is not a host; write NAME or NAME:PORT, such as example.org:8080", text)
	}
	return addressOf(u), nil
}

// ParseURL returns the address that serves a URL. Its error does not repeat
// the URL, which may hold a password.
func ParseURL(text string) (Address, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || !valid(u) {
		return "", errNoURL
	}
	return addressOf(u), nil
}

var errNoURL = errors.New("is not a URL; write it as https://HOST/PATH")

func valid(u *url.URL) bool {
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "443"), 10, 16)
	name := u.Hostname()
	return err == nil && port > 0 && name != "" && !strings.Contains(name, "*") &&
		strings.Contains(name, ":") == strings.HasPrefix(u.Host, "[")
}

func addressOf(u *url.URL) Address {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return Address(net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port)))
}
