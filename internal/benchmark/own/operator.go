package own

import (
	"context"
	"fmt"
	"strings"

	"etude/internal/episode"
	"etude/internal/episode/wire"
	"etude/internal/host"
)

// operated is a host whose scene a person sets after each reset, and whose verdicts are theirs.
type operated struct {
	episode.Host
	ask func(ctx context.Context, question string) (string, error)
	host.Description
}

func (o operated) Ask(ctx context.Context, request wire.Map) (wire.Map, error) {
	answer, err := o.Host.Ask(ctx, request)
	switch {
	case err != nil:
	case request["op"] == "reset":
		setup := wire.Get[string](answer, "setup")
		if setup == "" {
			setup = "Set the scene."
		}
		_, err = o.ask(ctx, fmt.Sprintf("%s, case %s: %s Stand clear, then press Enter to start.", o.ID, request["case"], setup))
	case request["op"] == "finish":
		answer["solved"], answer["cause"], err = o.verdict(ctx)
	}
	return answer, err
}

func (o operated) verdict(ctx context.Context) (solved bool, cause string, err error) {
	for {
		line, err := o.ask(ctx, fmt.Sprintf("%s It passes if %s. Did it? Answer y, or n and what went wrong.", o.Instruction, o.Success))
		if err != nil {
			return false, "", err
		}
		word, why, _ := strings.Cut(line, " ")
		switch strings.ToLower(strings.TrimRight(word, ",.:;")) {
		case "y", "yes":
			return true, "", nil
		case "n", "no":
			return false, why, nil
		}
	}
}
