package web

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/host/store"
)

// forwardedHeader keeps a call from going round among hosts. A caller who sets it gains nothing.
const forwardedHeader = "Claudeturns-Forwarded"

// NameOf returns a [host.Options.Name] by which the other hosts of a fleet reach this listener with plain HTTP:
// MACHINE/IP:PORT. For one on all addresses, the IP is the machine's first which is not local to it.
//
// An http or https URL of the same server will do as a name too. Its path is not used.
func NameOf(listener net.Listener) string {
	address := listener.Addr().String()
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		address = (&net.TCPAddr{IP: ownAddress(), Port: tcp.Port}).String()
	}
	return machineName() + "/" + address
}

func machineName() string {
	name, _ := os.Hostname() // without it, a name is still unique on its machine
	return name
}

func ownAddress() net.IP {
	addresses, _ := net.InterfaceAddrs() // with none, it is reached only from this machine
	for _, address := range addresses {
		if own, ok := address.(*net.IPNet); ok && own.IP.IsGlobalUnicast() {
			return own.IP
		}
	}
	return net.IPv4(127, 0, 0, 1)
}

// addressOf returns nil for a host that this one cannot reach by its name.
func addressOf(owner string) *url.URL {
	if at, err := url.Parse(owner); err == nil && at.Host != "" && (at.Scheme == "http" || at.Scheme == "https") {
		return at
	}
	machine, address, _ := strings.Cut(owner, "/")
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil
	}
	if isLocal := at.Addr().IsLoopback() || at.Addr().IsUnspecified(); isLocal && machine != machineName() {
		return nil // on this machine, that port is another program's
	}
	return &url.URL{Scheme: "http", Host: at.String()}
}

func directTransport() http.RoundTripper {
	// With no connection kept, none can have been closed by its other end, and a call is never in doubt for that.
	return &http.Transport{DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext, DisableKeepAlives: true, DisableCompression: true}
}

// forward passes the request on as it came, so that the owner authorises it again.
func (c *call) forward(owned *store.OwnedError) (failure error) {
	owner := addressOf(owned.Owner)
	target, err := url.ParseRequestURI(c.r.RequestURI) // which has the prefix that this handler is mounted under
	if owner == nil || err != nil || c.r.Header.Get(forwardedHeader) != "" {
		return conflict("owned", "another server runs the thread")
	}
	proxy := httputil.ReverseProxy{
		Transport: c.opts.Transport, ErrorLog: slog.NewLogLogger(c.opts.Log.Handler(), slog.LevelWarn),
		Rewrite: func(r *httputil.ProxyRequest) {
			target.Scheme, target.Host = owner.Scheme, owner.Host
			r.Out.URL, r.Out.Header = target, r.In.Header.Clone() // with what a load balancer has added
			r.Out.Body, r.Out.ContentLength, r.Out.TransferEncoding = io.NopCloser(bytes.NewReader(c.body)), int64(len(c.body)), nil
			r.Out.Header.Del("Expect")
			r.Out.Header.Set(forwardedHeader, "1")
		},
		ModifyResponse: func(response *http.Response) error {
			for key := range response.Header { // the owner, and any middleware around it, has set them too
				c.w.Header().Del(key)
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = err },
	}
	proxy.ServeHTTP(steadyWriter{c.w}, c.r)
	return failure
}
