package xpolicy

import (
	"errors"
	"fmt"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"etude/internal/episode/wire"
)

// A refusal is an error reply, with the protocol's code for it.
type refusal struct {
	code string
	error
}

// respond carries out a request, and returns its reply's type and payload.
func (s *Session) respond(request wire.Map, f frame) (string, wire.Map, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frame = f
	defer s.recycle()
	started, payload := time.Now(), wire.Get[wire.Map](request, "payload")
	timed := func(reply wire.Map) wire.Map {
		reply["latency_ms"] = time.Since(started).Seconds() * 1000
		return reply
	}
	switch kind := wire.Get[string](request, "message_type"); kind {
	case "reset":
		s.reset()
		return "reset_result", wire.Map{"ok": true}, nil
	case "trial_end":
		s.reset()
		return "trial_end_ack", wire.Map{"ok": true}, nil
	case "prepare_case":
		if own := s.server.Calls[kind]; own != nil {
			result, err := own(s, payload)
			return "prepare_case_ack", wire.Map{"ok": true, "result": result}, err
		}
		return "prepare_case_ack", wire.Map{"ok": true}, nil
	case "infer":
		actions, err := s.infer(payload["observation"], wire.Get[int64](request, "step"))
		if err != nil {
			return "", nil, refusal{"infer_failed", err}
		}
		return "infer_result", timed(wire.Map{"actions": actions}), nil
	case "call":
		result, err := s.call(wire.Get[string](payload, "func_name"), payload["obs"])
		reply := timed(wire.Map{"ok": true})
		if result != nil {
			reply["result"] = result
		}
		return "call_result", reply, err
	default:
		return "", nil, refusal{"unknown_message_type", fmt.Errorf("no request has the type %.40q", kind)}
	}
}

func (s *Session) call(name string, obs any) (any, error) {
	if own := s.server.Calls[name]; own != nil {
		return own(s, obs)
	}
	switch name {
	case "reset":
		s.reset()
		return nil, nil
	case "update_obs":
		return nil, s.updateObs(obs)
	case "update_obs_batch":
		return nil, s.updateBatch(obs)
	case "get_action":
		return s.getAction(obs)
	case "get_action_batch":
		return s.getBatch(obs)
	}
	return nil, refusal{"invalid_frame", fmt.Errorf("this server has no method %.40q", name)}
}

// envelope encodes a reply, or the error in its place. A client drops one whose
// ids are of other types than these.
func envelope(request wire.Map, kind string, payload wire.Map, err error) []byte {
	if err != nil {
		code := "call_failed"
		if refused, hasCode := errors.AsType[refusal](err); hasCode {
			code = refused.code
		}
		kind, payload = "error", wire.Map{"code": code, "message": err.Error(), "details": wire.Map{}}
	}
	reply := wire.Map{
		"message_type": kind, "payload": payload, "sent_at": time.Now().UTC().Format("2006-01-02T15:04:05.000000-07:00"),
		"step": wire.Get[int64](request, "step"), "message_id": id(request, "message_id"), "evaluation_id": id(request, "evaluation_id"),
	}
	for _, key := range []string{"action_case_id", "trial_id", "repeat_index"} {
		reply[key] = request[key]
	}
	encoded, err := msgpack.Marshal(reply)
	if err != nil { // a result of one of the Server's Calls
		return envelope(request, "", nil, refusal{"internal", err})
	}
	return encoded
}

func id(request wire.Map, key string) string {
	if request[key] == nil {
		return ""
	}
	return fmt.Sprint(request[key])
}
