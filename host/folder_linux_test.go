package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

func init() {
	roles["cli that says where"] = func(args []string) {
		os.Exit(fakecli.Main(func(cli *fakecli.CLI) {
			dir, _ := os.Getwd()
			for line := range cli.Lines {
				if line.Kind == fakecli.Call {
					cli.Write(fakecli.Response(line.ID, "{}"))
				} else if appendTo(line.Text, "") == nil {
					cli.Write(fakecli.With(fakecli.InitOf("s"), fmt.Sprintf(`"cwd":%q`, dir)), fakecli.Done)
				}
			}
		}, args, os.Stdin, os.Stdout))
	}
}

func TestAThreadStaysInItsFolder(t *testing.T) {
	s, first, second, chosen := newSite(t), t.TempDir(), t.TempDir(), t.TempDir()
	program, err := os.Executable()
	s.must(errors.Join(err, os.Symlink(program, filepath.Join(first, "claude")), os.Symlink(program, filepath.Join(second, "claude-2"))))
	// runsIn starts a server, and checks where its CLI makes a file.
	runsIn := func(want string, opts bridge.Options, file string) {
		t.Helper()
		opts.Args, opts.Env = []string{"cli that says where"}, []string{"HOME=" + t.TempDir()}
		h := s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) { return opts, nil }})
		s.run(h.Thread("t"), file)
		s.must(h.Close())
		if _, err := os.Stat(filepath.Join(want, file)); err != nil {
			t.Errorf("%v: %s", err, outline(s.events("t")))
		}
	}
	t.Chdir(first)
	runsIn(first, bridge.Options{Path: "./claude"}, "at-first")
	t.Chdir(second)
	runsIn(first, bridge.Options{Path: "./claude-2"}, "after-a-move")
	s.exec(`DELETE FROM claudeturns_settings`)
	runsIn(first, bridge.Options{Path: program}, "from-the-first-schema")
	runsIn(first, bridge.Options{Path: program, Dir: second}, "with-another-configured")
	s.must(os.RemoveAll(first))
	runsIn(second, bridge.Options{Path: program, Dir: second}, "where-it-is-missing")
	s.set(s.host(host.Options{}).Thread("t"), func(s *host.Settings) { s.Dir = chosen })
	runsIn(chosen, bridge.Options{Path: program, Dir: second}, "as-chosen")
	s.must(os.RemoveAll(chosen))
	opts := bridge.Options{Path: program, Dir: second, Args: []string{"cli that says where"}, Env: []string{"HOME=" + t.TempDir()}}
	s.run(s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) { return opts, nil }}).Thread("t"), "nowhere")
	if _, err := os.Stat(filepath.Join(second, "nowhere")); err == nil {
		t.Error("another folder has stood in for one that was chosen")
	}
}
