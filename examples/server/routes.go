package main

import (
	"cmp"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

func routes(h *host.Host, token string) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, serve func(*host.Thread, http.ResponseWriter, *http.Request) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) == 0 {
				http.Error(w, "give the header Authorization: Bearer TOKEN", http.StatusUnauthorized)
			} else if err := serve(h.Thread(r.PathValue("id")), w, r); err != nil {
				http.Error(w, err.Error(), statusOf(err))
			}
		})
	}
	route("POST /threads/{id}/inputs", submit)
	route("GET /threads/{id}/inputs/{input}", readInput)
	route("GET /threads/{id}/events", follow)
	route("POST /threads/{id}/requests/{request}", answerRequest)
	route("POST /threads/{id}/interrupt", func(t *host.Thread, _ http.ResponseWriter, r *http.Request) error { return t.Interrupt(r.Context()) })
	route("DELETE /threads/{id}", func(t *host.Thread, _ http.ResponseWriter, r *http.Request) error { return t.Delete(r.Context()) })
	return mux
}

func body(w http.ResponseWriter, r *http.Request) *json.Decoder {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 32<<20))
	decoder.DisallowUnknownFields() // or a misspelt "allow" would deny
	return decoder
}

func submit(t *host.Thread, w http.ResponseWriter, r *http.Request) error {
	var in dialect.Input
	if err := body(w, r).Decode(&in); err != nil || in.Text == "" && len(in.Files) == 0 {
		return fmt.Errorf("%w: %w", bridge.ErrBadInput, cmp.Or(err, errors.New(`it has no "text"`)))
	}
	id, err := t.Submit(r.Context(), in)
	duplicate := errors.Is(err, host.ErrDuplicate)
	if err != nil && !duplicate {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(struct {
		ID        string `json:"id"`
		Duplicate bool   `json:"duplicate"`
	}{id, duplicate})
}

func readInput(t *host.Thread, w http.ResponseWriter, r *http.Request) error {
	in, err := t.Input(r.Context(), r.PathValue("input"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(in)
}

func answerRequest(t *host.Thread, w http.ResponseWriter, r *http.Request) error {
	var answer dialect.Answer
	if err := body(w, r).Decode(&answer); err != nil {
		return fmt.Errorf("%w: %w", bridge.ErrBadInput, err)
	}
	return t.Answer(r.Context(), r.PathValue("request"), answer)
}

func follow(t *host.Thread, w http.ResponseWriter, r *http.Request) error {
	after, err := strconv.ParseInt(cmp.Or(r.Header.Get("Last-Event-ID"), "0"), 10, 64)
	if err != nil {
		return fmt.Errorf("%w: Last-Event-ID: %w", bridge.ErrBadInput, err)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_ = http.NewResponseController(w).Flush() // if the client has left, the context ends too
	for e, err := range t.Follow(r.Context(), after) {
		var data []byte
		if err == nil {
			data, err = e.MarshalJSON()
		}
		if err != nil {
			reason, _ := json.Marshal(err.Error()) // a string always has a JSON form
			_, _ = fmt.Fprintf(w, "event: end\ndata: %s\n\n", reason)
			break
		}
		_, _ = fmt.Fprintf(w, "id: %d\ndata: %s\n\n", e.Seq, data)
		_ = http.NewResponseController(w).Flush()
	}
	return nil
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, bridge.ErrBadInput), errors.Is(err, bridge.ErrBadAnswer), errors.Is(err, store.ErrBadName):
		return http.StatusBadRequest
	case errors.Is(err, host.ErrNoThread), errors.Is(err, host.ErrNoInput), errors.Is(err, bridge.ErrNoRequest):
		return http.StatusNotFound
	case errors.As(err, new(*store.OwnedError)):
		return http.StatusConflict
	}
	return http.StatusServiceUnavailable
}
