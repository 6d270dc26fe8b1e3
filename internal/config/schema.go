package config

import (
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"etude/internal/agent"
	"etude/internal/benchmark/repo"
	"etude/internal/pool/temporal"
	"etude/internal/task"
)

// Schema describes the file for an editor: each key, and the forms that decode
// takes for it. Which keys go together is left to Plan.
func Schema(agents []string) *jsonschema.Schema {
	schema := describe(reflect.TypeFor[Config](), "", agents)
	// The latest draft that every YAML editor reads.
	schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", DefaultFile
	return schema
}

// textTypes are what YAML makes of a word without quotes.
var textTypes = []string{"string", "number", "boolean"}

// typed admits null too: a key without a value keeps its default.
func typed(types ...string) *jsonschema.Schema {
	return &jsonschema.Schema{Types: append([]string{"null"}, types...)}
}

func oneOf(names []string) *jsonschema.Schema {
	schema := &jsonschema.Schema{Enum: []any{nil}}
	for _, name := range names {
		schema.Enum = append(schema.Enum, name)
	}
	return schema
}

func describe(t reflect.Type, key string, agents []string) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[agent.Settings]():
		settings := describeFields(t, key, agents)
		settings.Properties["kind"] = oneOf(agents)
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{oneOf(agents), settings}}
	case reflect.TypeFor[temporal.Settings]():
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{typed(textTypes...), describeFields(t, key, agents)}}
	case reflect.TypeFor[[]string](), reflect.TypeFor[[]task.Case](), reflect.TypeFor[repo.Command]():
		list := typed("array")
		if list.Items = typed(textTypes...); !strings.HasSuffix(key, ".command") {
			list.Types = append(list.Types, textTypes...)
		}
		return list
	case reflect.TypeFor[time.Duration]():
		duration := typed("string")
		duration.Pattern = `^([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+$`
		return duration
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return describe(t.Elem(), key, agents)
	case t.Kind() == reflect.Struct:
		return describeFields(t, key, agents)
	case t.Kind() == reflect.Map:
		return typed("object")
	case t.Kind() == reflect.Bool:
		return typed("boolean")
	case zero.CanInt(), zero.CanUint():
		whole := typed("integer")
		if whole.Minimum = new(0.0); zero.CanInt() {
			whole.Minimum = new(1.0)
		}
		return whole
	case zero.CanFloat():
		amount := typed("number")
		if !validAmount(0, key) {
			amount.ExclusiveMinimum = new(0.0)
		} else if !validAmount(-1, key) {
			amount.Minimum = new(0.0)
		}
		return amount
	case Choices(key) != nil:
		return oneOf(Choices(key))
	}
	return typed(textTypes...)
}

func describeFields(t reflect.Type, path string, agents []string) *jsonschema.Schema {
	schema := typed("object")
	schema.Properties = map[string]*jsonschema.Schema{}
	schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	names, fields := keysOf(reflect.New(t).Elem())
	for _, name := range names {
		schema.Properties[name] = describe(fields[name].Type(), strings.TrimPrefix(path+"."+name, "."), agents)
	}
	return schema
}
