package config

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"etude/internal/agent"
	"etude/internal/benchmark/repo"
	"etude/internal/pool/temporal"
	"etude/internal/suggest"
	"etude/internal/task"
)

// decode fills a value from YAML by its fields' JSON names, and notes the line
// of every key. The library's own decoder knows neither the nearest valid key
// nor how to word a mistake for someone who does not write Go.
func (c *Config) decode(node *yaml.Node, into reflect.Value, key string) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Tag == "!!null" {
		return nil
	}
	switch target := into.Addr().Interface().(type) {
	case *[]task.Case:
		return c.decodeCases(node, target, key)
	case *agent.Settings:
		if node.Kind == yaml.ScalarNode {
			target.Kind = node.Value
			return nil
		}
	case *temporal.Settings:
		if node.Kind == yaml.ScalarNode {
			target.Address = node.Value
			return nil
		}
	case *repo.Command:
		if node.Kind == yaml.ScalarNode {
			target.Line = node.Value
		} else if node.Decode(&target.Argv) != nil {
			return c.Mistake(key, "want a line for the shell, or a list such as [python, score.py]")
		}
		return nil
	case *[]string:
		if node.Kind == yaml.ScalarNode && !strings.HasSuffix(key, ".command") {
			*target = []string{node.Value}
			return nil
		}
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return c.decode(node, into.Elem(), key)
	case reflect.Struct:
		return c.decodeFields(node, into, key)
	}
	// The library would round 1.5 attempts down.
	fraction := (into.CanInt() || into.CanUint()) && node.Tag == "!!float" && strings.Contains(node.Value, ".")
	err := node.Decode(into.Addr().Interface())
	if err != nil || fraction || into.CanInt() && into.Int() <= 0 || into.CanFloat() && !validAmount(into.Float(), key) {
		return c.Mistake(key, "want %s", wanted(into, key))
	}
	return nil
}

func validAmount(amount float64, key string) bool {
	mayBeZero := strings.Contains(key, ".prices.") || key == "min_gain"
	return !math.IsInf(amount, 0) && !math.IsNaN(amount) && (amount > 0 || amount == 0 && mayBeZero || key == "target")
}

func wanted(into reflect.Value, key string) string {
	switch {
	case into.Type() == reflect.TypeFor[time.Duration]():
		return "a time above zero with its unit, such as 90s or 4h"
	case into.CanInt():
		return "a whole number above zero, or no such key"
	case into.CanUint():
		return "a whole number"
	case key == "target":
		return "a number"
	case into.Kind() == reflect.Bool:
		return "true or false"
	case into.CanFloat():
		return "a number above zero, without a unit"
	case into.Kind() == reflect.Map:
		return "keys and values, such as {name: 1}"
	case strings.HasSuffix(key, ".command"):
		return "a list such as [sh, agent.sh]"
	case into.Kind() == reflect.Slice:
		return "a list of names"
	}
	if key == "guidance" {
		return "a text; put it in quotes, or after a | on lines of its own"
	}
	return "one name"
}

// keysOf returns a struct's keys in order, and their fields.
func keysOf(of reflect.Value) (names []string, fields map[string]reflect.Value) {
	fields = map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(of.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name], names = of.FieldByIndex(field.Index), append(names, name)
		}
	}
	return names, fields
}

func (c *Config) decodeFields(node *yaml.Node, into reflect.Value, path string) error {
	names, fields := keysOf(into)
	if node.Kind != yaml.MappingNode {
		return c.Mistake(path, "want keys and values, such as `%s: …`", names[0])
	}
	for i := 0; i < len(node.Content); i += 2 {
		name := node.Content[i]
		key, place := strings.TrimPrefix(path+"."+name.Value, "."), fmt.Sprintf("%s:%d", c.file, name.Line)
		field, known := fields[name.Value]
		if !known {
			return task.Misusef("%s: %s", place, suggest.Unknown(strings.TrimSpace(path+" key"), name.Value, names))
		}
		if first, twice := c.places[key]; twice {
			return task.Misusef("%s: %s is set already at %s; remove one", place, key, first)
		}
		c.places[key] = place
		if err := c.decode(node.Content[i+1], field, key); err != nil {
			return err
		}
	}
	return nil
}

// decodeCases takes `1-50`, `7`, `1-5,9` and `[1-5, 9]` alike, and a repository's names.
func (c *Config) decodeCases(node *yaml.Node, into *[]task.Case, key string) (err error) {
	parts := []string{node.Value}
	if node.Kind == yaml.SequenceNode && node.Decode(&parts) != nil {
		parts = nil
	}
	if *into, err = task.ParseNamedCases(strings.Join(parts, ",")); err != nil {
		return c.Mistake(key, "%v", err)
	}
	return nil
}
