package xpolicy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"etude/internal/episode/wire"
)

// maxEnvs bounds the policies that one client can start.
const maxEnvs = 64

// A Session is what the server holds for one evaluation id. It outlasts a dropped
// connection. Its methods are for the Server's Calls, which run one at a time.
type Session struct {
	ctx    context.Context
	server *Server

	mu       sync.Mutex // held for a whole request
	episodes map[int]*Episode
	latest   int        // the env that was last observed alone
	batch    []int      // those last observed together
	unnamed  []wire.Map // a batch without env_idx, which the next request must name
	round    round

	frame, unnamedFrame frame   // the request's, and the unnamed batch's
	frames              []frame // earlier ones that are not yet spare
}

// A round is an older client's batch: an infer for each env, all with the same step.
type round struct {
	step   int64
	envs   []int
	length int
}

// Episode returns an environment's episode, or nil if it has none.
func (s *Session) Episode(env int) *Episode { return s.episodes[env] }

// Begin gives an environment a new episode, after ending any that it has.
// Otherwise its first observation after a reset begins one.
func (s *Session) Begin(env int) *Episode {
	s.End(env)
	s.episodes[env] = s.server.NewEpisode(s.ctx)
	s.episodes[env].Env = env
	return s.episodes[env]
}

// End ends an environment's episode and returns it, or nil if it has none.
func (s *Session) End(env int) *Episode {
	e := s.episodes[env]
	if e != nil {
		delete(s.episodes, env)
		if e.End(); s.server.Ended != nil {
			s.server.Ended(e)
		}
	}
	return e
}

func (s *Session) reset() {
	for _, env := range slices.Sorted(maps.Keys(s.episodes)) {
		s.End(env)
	}
	s.batch, s.unnamed, s.round = nil, nil, round{}
}

func envOf(obs wire.Map) int { return int(wire.Get[int64](obs, "env_idx")) }

func (s *Session) observe(env int, obs wire.Map, f frame) error {
	e := s.episodes[env]
	if e == nil && len(s.episodes) >= maxEnvs {
		return fmt.Errorf("a client may have at most %d environments", maxEnvs)
	} else if e == nil {
		e = s.Begin(env)
	}
	if e.obs, e.frame = obs, f; s.server.Observed != nil {
		s.server.Observed(e, obs)
	}
	return nil
}

func (s *Session) updateObs(given any) error {
	obs, isMap := given.(wire.Map)
	if !isMap {
		return errors.New("an observation must be a map")
	}
	s.latest = envOf(obs)
	return s.observe(s.latest, obs, s.frame)
}

func (s *Session) updateBatch(given any) error {
	list, isList := given.([]any)
	batch, envs := make([]wire.Map, len(list)), make([]int, len(list))
	for i, item := range list {
		batch[i], _ = item.(wire.Map)
		envs[i], isList = envOf(batch[i]), isList && batch[i] != nil
	}
	if !isList {
		return errors.New("a batch must be a list of maps")
	}
	if s.batch, s.unnamed = envs, nil; !distinct(envs) || len(batch) == 1 && batch[0]["env_idx"] == nil {
		for i := range envs {
			envs[i] = i
		}
		s.unnamed, s.unnamedFrame = batch, s.frame
		return nil
	}
	return s.observeAll(envs, batch, s.frame)
}

func (s *Session) observeAll(envs []int, batch []wire.Map, f frame) (err error) {
	for i := 0; err == nil && i < len(envs); i++ {
		err = s.observe(envs[i], batch[i], f)
	}
	return err
}

func distinct(envs []int) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(envs)))) == len(envs)
}

// offers asks the environments' policies side by side.
func (s *Session) offers(envs []int) ([][]Action, error) {
	for _, env := range envs {
		if e := s.episodes[env]; e == nil || e.obs == nil {
			return nil, fmt.Errorf("environment %d has sent no observation since its reset", env)
		}
	}
	offered := make([][]Action, len(envs))
	var group errgroup.Group
	for i, env := range envs {
		group.Go(func() (err error) {
			offered[i], err = s.episodes[env].offer()
			return err
		})
	}
	return offered, group.Wait()
}

// act answers with chunks of one length, the shortest. The others' rest waits
// for the next request, so that each policy is played as it would be alone.
func (s *Session) act(envs ...int) ([][]Action, error) {
	chunks, err := s.offers(envs)
	if err != nil {
		return nil, err
	}
	length := maxChunk
	for _, chunk := range chunks {
		length = min(length, len(chunk))
	}
	for i, env := range envs {
		chunks[i] = s.episodes[env].send(chunks[i], length)
	}
	return chunks, nil
}

func (s *Session) getAction(given any) (any, error) {
	if wire.Get[any](given, "state") != nil {
		if err := s.updateObs(given); err != nil {
			return nil, err
		}
	}
	chunks, err := s.act(s.latest)
	if err != nil {
		return nil, err
	}
	return chunks[0], nil
}

func (s *Session) getBatch(given any) (any, error) {
	envs := s.batch
	if given != nil {
		numbers, isFlat := vector(given)
		if list, isList := given.([]any); !isFlat && (!isList || len(list) > 0) {
			return nil, errors.New("get_action_batch takes a list of environments' indices")
		}
		envs = make([]int, len(numbers))
		for i, number := range numbers {
			envs[i] = int(number)
		}
	}
	if !distinct(envs) {
		return nil, errors.New("get_action_batch names an environment twice")
	}
	if unnamed := s.unnamed; unnamed != nil {
		if len(unnamed) != len(envs) {
			return nil, fmt.Errorf("the batch has %d observations without env_idx, for %d environments", len(unnamed), len(envs))
		}
		if err := s.observeAll(envs, unnamed, s.unnamedFrame); err != nil {
			return nil, err
		}
		s.batch, s.unnamed = envs, nil
	}
	return s.act(envs...)
}

// infer gives each of a round's chunks the length of its first, since those that
// follow cannot be foreseen.
func (s *Session) infer(given any, step int64) ([]Action, error) {
	if err := s.updateObs(given); err != nil {
		return nil, err
	}
	offered, err := s.offers([]int{s.latest})
	if err != nil {
		return nil, err
	}
	if s.round.length == 0 || s.round.step != step || slices.Contains(s.round.envs, s.latest) {
		s.round = round{step: step, length: len(offered[0])}
	}
	s.round.envs = append(s.round.envs, s.latest)
	return s.episodes[s.latest].send(offered[0], s.round.length), nil
}
