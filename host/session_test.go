package host_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
)

// fakeSession keeps one fake CLI's conversation as the real one does: in a file, of which it mirrors each row a moment later.
type fakeSession struct {
	configDir string
	// lag is the time between two steps, in which a kill can fall.
	lag time.Duration
	id  string
	// slug is the field that names its plan, as a fork inherits it.
	slug []byte
	// saving is held from a row's writing to its mirror, which a SIGTERM does not come between.
	saving sync.Mutex
}

// remembering is a script whose CLIs each keep a session under a folder.
func remembering(configDir string) fakecli.Script {
	return func(cli *fakecli.CLI) { script{session: &fakeSession{configDir: configDir}}.run(cli) }
}

func sessionFile(configDir, id string) string {
	return filepath.Join(configDir, "projects", "-work", id+".jsonl")
}

// answer begins each answer with the marks that the model has in its conversation, such as "heard #1 #2".
func (s *fakeSession) answer(cli *fakecli.CLI, prompt fakecli.Line, work func() string) {
	if s.id == "" {
		var resumes bool
		if s.id, resumes = dialect.FlagValue(cli.Args, "--resume"); !resumes {
			s.id = rand.Text()
		} else if _, err := os.Stat(sessionFile(s.configDir, s.id)); err != nil {
			cli.Write(fakecli.With(fakecli.NoConversation, fmt.Sprintf(`"session_id":%q`, s.id)))
			cli.Exit(1)
			return
		} else if slices.Contains(cli.Args, "--fork-session") {
			source, _ := os.ReadFile(sessionFile(s.configDir, s.id))
			s.id, s.slug = rand.Text(), slugField.Find(source)
			s.save(cli, rand.Text(), strings.Join(marksIn(string(source)), " "))
		}
	}
	cli.Write(fakecli.Lifecycle(prompt.ID, "started"), fakecli.With(fakecli.InitOf(s.id), `"claude_code_version":"2.1.358"`))
	s.save(cli, prompt.ID, prompt.Raw)
	conversation, _ := os.ReadFile(sessionFile(s.configDir, s.id))
	cli.Write(fakecli.Say("heard " + strings.Join(marksIn(string(conversation)), " ")))
	result := work()
	s.save(cli, rand.Text(), "an answer")
	cli.Write(result, fakecli.Lifecycle(prompt.ID, "completed"))
}

func (s *fakeSession) save(cli *fakecli.CLI, id, text string) {
	time.Sleep(s.lag)
	s.saving.Lock()
	defer s.saving.Unlock()
	path := sessionFile(s.configDir, s.id)
	quoted, _ := json.Marshal(text)
	row := fmt.Sprintf(`{"parentUuid":null,"type":"user","uuid":%q,"text":%s%s}`, id, quoted, s.slug)
	if cli.HasExited() || appendTo(path, row+"\n") != nil {
		cli.Exit(1)
	}
	if time.Sleep(s.lag); slices.Contains(cli.Args, dialect.MirrorFlag) {
		cli.Write(fmt.Sprintf(`{"type":"transcript_mirror","filePath":%q,"entries":[%s]}`, path, row))
	}
}

func appendTo(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

var mark, slugField = regexp.MustCompile(`#\w+`), regexp.MustCompile(`,"slug":"[^"]*"`)

func marksIn(text string) []string { return mark.FindAllString(text, -1) }
