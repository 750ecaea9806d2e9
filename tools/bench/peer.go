//go:build linux

package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/yesonce/yesonce/internal/app/gcpace"
)

const servePeerCommand = "serve-peer"

// engine is the part of the three routes that differs between peers.
// None of them checks a token, a schema, a policy or a twin, and a result reaches its waiter through memory.
type engine interface {
	submit(ctx context.Context, id, key string, args []byte) error
	accept(ctx context.Context, id string) error
}

// world is what an engine is built from.
type world struct {
	pool      *pgxpool.Pool
	targetURL string
	client    *http.Client
	results   sync.Map // id to chan string
}

var peers = map[string]func(context.Context, *world) (engine, error){
	"plain":     newPlainFloor,
	"pipelined": newPipelinedFloor,
	"pipelined-fresh": func(ctx context.Context, w *world) (engine, error) {
		w.client.Transport = &http.Transport{DisableKeepAlives: true}
		return newPipelinedFloor(ctx, w)
	},
	"river-1ms": riverWith(time.Millisecond),
	"river-5ms": riverWith(5 * time.Millisecond),
	"dbos":      newDBOS,
}

func (w *world) send(ctx context.Context, id string, args []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.targetURL, bytes.NewReader(args))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Idempotency-Key", id)
	response, err := w.client.Do(request)
	if err != nil {
		return nil, err
	}
	output, err := io.ReadAll(response.Body)
	return output, errors.Join(err, response.Body.Close())
}

func (w *world) result(id string) chan string {
	result, _ := w.results.LoadOrStore(id, make(chan string, 1))
	return result.(chan string)
}

// ended tells the waiter, once the result has committed.
func (w *world) ended(id string, err error) {
	state := "succeeded"
	if err != nil {
		state = err.Error()
	}
	w.result(id) <- state
}

func servePeer(ctx context.Context, name, address, databaseURL, targetURL string) error {
	gcpace.Start() // the same room for the collector as Yesonce gives itself
	pool, err := pgxpool.New(ctx, databaseURL+"&pool_max_conns=32")
	if err != nil {
		return err
	}
	w := &world{pool: pool, targetURL: targetURL, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}}
	e, err := peers[name](ctx, w)
	if err != nil {
		return err
	}
	server := &http.Server{Addr: address, Handler: routes(w, e), ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func routes(w *world, e engine) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, handle func(r *http.Request) (id, state string, err error)) {
		mux.HandleFunc(pattern, func(out http.ResponseWriter, r *http.Request) {
			if id, state, err := handle(r); err != nil {
				http.Error(out, err.Error(), http.StatusInternalServerError)
			} else {
				_, _ = fmt.Fprintf(out, `{"id":%q,"state":%q}`, id, state)
			}
		})
	}
	route("GET /readyz", func(*http.Request) (string, string, error) { return "", "ready", nil })
	route("POST /v1/actions", func(r *http.Request) (string, string, error) {
		var body struct {
			Key  string
			Args json.RawMessage
		}
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			return "", "", err
		}
		id := fmt.Sprintf("%x%.8s", time.Now().UnixMicro(), rand.Text())
		return id, "pending", e.submit(r.Context(), id, body.Key, body.Args)
	})
	route("POST /v1/actions/{id}/accept", func(r *http.Request) (string, string, error) {
		return r.PathValue("id"), "approved", e.accept(r.Context(), r.PathValue("id"))
	})
	route("GET /v1/actions/{id}", func(r *http.Request) (string, string, error) {
		id := r.PathValue("id")
		defer w.results.Delete(id)
		select {
		case state := <-w.result(id):
			return id, state, nil
		case <-r.Context().Done():
			return id, "", r.Context().Err()
		}
	})
	return mux
}
