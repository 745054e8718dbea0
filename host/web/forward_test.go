package web

import (
	"net"
	"net/url"
	"testing"
)

type listenerAt struct {
	net.Listener
	ip net.IP
}

func (l listenerAt) Addr() net.Addr { return &net.TCPAddr{IP: l.ip, Port: 8080} }

func TestAHostIsReachedByItsName(t *testing.T) {
	for ip, want := range map[string]string{"127.0.0.1": "127.0.0.1", "10.0.0.7": "10.0.0.7", "fd00::7": "fd00::7", "::": ownAddress().String()} {
		if at := addressOf(NameOf(listenerAt{ip: net.ParseIP(ip)})); at == nil || at.Host != net.JoinHostPort(want, "8080") {
			t.Errorf("%s gives %v", ip, at)
		}
	}
	elsewhere := url.URL{Scheme: "http", Host: "127.0.0.1:8080", Fragment: "not-" + machineName()}
	for _, name := range []string{"box/127.0.0.1:8080", "box/12/ABC", "ftp://box", elsewhere.String()} {
		if at := addressOf(name); at != nil {
			t.Errorf("%s is called at %v", name, at)
		}
	}
}
