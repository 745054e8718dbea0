package web

import (
	"net"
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
	if at := addressOf("https://box.internal:8443/any"); at == nil || at.Scheme != "https" || at.Host != "box.internal:8443" {
		t.Errorf("a URL gives %v", at)
	}
	other := "not-" + machineName()
	for _, name := range []string{other + "/127.0.0.1:8080", other + "/[::]:8080", "box/12/ABC", "eu/web:1", "ftp://box"} {
		if at := addressOf(name); at != nil {
			t.Errorf("%s is called at %v", name, at)
		}
	}
}

// A killed server's threads are taken back at once only under its very name, also by a later release.
func TestAHostsNameKeepsItsForm(t *testing.T) {
	if got, want := NameOf(listenerAt{ip: net.IPv4(127, 0, 0, 1)}), machineName()+"/127.0.0.1:8080"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
