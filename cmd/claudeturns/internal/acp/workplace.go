package acp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
)

// openRequest is what the client says of a session that it makes, loads or resumes.
type openRequest struct {
	Dir         string          `json:"cwd"`
	MoreFolders []string        `json:"additionalDirectories"`
	Servers     []sdk.McpServer `json:"mcpServers"`
}

// workplace is what a session's CLI can reach.
type workplace struct {
	dir         string
	moreFolders []string
	// servers comes from [encodeServers].
	servers json.RawMessage
}

func (r openRequest) workplace() (workplace, error) {
	for _, dir := range append([]string{r.Dir}, r.MoreFolders...) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
			return workplace{}, badParams(fmt.Sprintf("%q is not the absolute path of a folder.", dir))
		}
	}
	servers, err := encodeServers(r.Servers)
	return workplace{dir: r.Dir, moreFolders: r.MoreFolders, servers: servers}, err
}

// checkBelongs refuses a session that began in another folder. An empty name means that this is not known.
func (w workplace) checkBelongs(beganIn string) error {
	if beganIn != "" && !sameFolder(beganIn, w.dir) {
		return badParams("The session belongs to the folder " + beganIn + ".")
	}
	return nil
}

// addsTheSame compares the further folders and the servers, in any order.
func (w workplace) addsTheSame(other workplace) bool {
	asSet := func(folders []string) []string { return slices.Compact(slices.Sorted(slices.Values(folders))) }
	return slices.Equal(asSet(w.moreFolders), asSet(other.moreFolders)) && bytes.Equal(w.servers, other.servers)
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return a == b || errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
