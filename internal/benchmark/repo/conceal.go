package repo

import (
	"etude/internal/secret"
	"etude/internal/task"
)

// conceal masks the secrets that an evaluator was granted in all that it said.
// It follows the judging, so that no mask can spoil a score.
func conceal(e task.Episode, secrets secret.Set) task.Episode {
	e.Output, e.Reason, e.Cause = secrets.ConcealTail(e.Output), secrets.Conceal(e.Reason), secrets.Conceal(e.Cause)
	concealValue(e.Metrics, secrets)
	return e
}

func concealValue(value any, secrets secret.Set) any {
	switch value := value.(type) {
	case string:
		return secrets.Conceal(value)
	case []any:
		for i, item := range value {
			value[i] = concealValue(item, secrets)
		}
	case map[string]any:
		for name, item := range value {
			value[name] = concealValue(item, secrets)
		}
	}
	return value
}
