package interpreter

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A call is the arguments of one call of a built-in.
type call struct {
	thread *starlark.Thread
	name   string
	args   starlark.Tuple
	kwargs []starlark.Tuple
}

type function func(call) (starlark.Value, error)

// unpack takes pairs of a parameter's name and a pointer, as starlark.UnpackArgs does.
func (c call) unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.name, c.args, c.kwargs, pairs...)
}

func (c call) errorf(format string, args ...any) error {
	return errors.New(c.name + ": " + fmt.Sprintf(format, args...))
}

// original calls Starlark's own built-in of the same name.
func (c call) original() (starlark.Value, error) {
	return starlark.Call(c.thread, starlark.Universe[c.name], c.args, c.kwargs)
}

func define(in starlark.StringDict, functions map[string]function) starlark.StringDict {
	for name, f := range functions {
		in[name] = starlark.NewBuiltin(name, func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			return f(call{t, name, args, kwargs})
		})
	}
	return in
}

// builtins returns every name that code starts with.
func builtins(host Host) starlark.StringDict {
	names := maps.Clone(starlark.Universe)
	maps.DeleteFunc(names, func(name string, _ starlark.Value) bool { return refusedNames[name] != "" })
	names["math"], names["json"] = mathModule(), jsonModule()
	return define(names, map[string]function{
		"bin": inBase("#b"), "callable": callable, "divmod": divmod, "enumerate": enumerate, "filter": filter, "format": format,
		"hex": inBase("#x"), "isinstance": isinstance, "map": mapped, "max": extreme, "min": extreme, "oct": inBase("#o"),
		"pow": pow, "repr": asText(repr), "round": round, "str": asText(str), "sum": fold(syntax.PLUS, 0),
		"print": func(c call) (starlark.Value, error) { return printTo(host, c) },
		"query": func(c call) (starlark.Value, error) { return queryOn(host, c) },
	})
}

func printTo(host Host, c call) (starlark.Value, error) {
	separator, end := " ", "\n"
	if err := starlark.UnpackArgs(c.name, nil, c.kwargs, "sep??", &separator, "end??", &end, "flush?", new(bool)); err != nil {
		return nil, err
	}
	texts := make([]string, len(c.args))
	for i, value := range c.args {
		texts[i] = str(value)
	}
	host.Print(strings.Join(texts, separator) + end)
	return starlark.None, nil
}

func asText(write func(starlark.Value) string) function {
	return func(c call) (starlark.Value, error) {
		var value starlark.Value = starlark.String("")
		err := c.unpack("object?", &value)
		return starlark.String(write(value)), err
	}
}

func callable(c call) (starlark.Value, error) {
	var value starlark.Value
	err := c.unpack("object", &value)
	_, ok := value.(starlark.Callable)
	return starlark.Bool(ok), err
}

// isinstance takes the built-in that makes a type's values for the type.
func isinstance(c call) (starlark.Value, error) {
	var value, wanted starlark.Value
	if err := c.unpack("object", &value, "types", &wanted); err != nil {
		return nil, err
	}
	types, several := wanted.(starlark.Tuple)
	if !several {
		types = starlark.Tuple{wanted}
	}
	known := []string{"bool", "bytes", "dict", "float", "int", "list", "range", "set", "str", "tuple"}
	for _, t := range types {
		maker, ok := t.(*starlark.Builtin)
		if !ok || !slices.Contains(known, maker.Name()) {
			return nil, c.errorf("the type must be one of %s, or a tuple of them", strings.Join(known, ", "))
		}
		if name, has := maker.Name(), value.Type(); name == has || name == "str" && has == "string" || name == "int" && has == "bool" {
			return starlark.True, nil
		}
	}
	return starlark.False, nil
}

// enumerate adds the keyword start.
func enumerate(c call) (starlark.Value, error) {
	var items starlark.Iterable
	start := starlark.MakeInt(0)
	if err := c.unpack("iterable", &items, "start?", &start); err != nil {
		return nil, err
	}
	c.args, c.kwargs = starlark.Tuple{items, start}, nil
	return c.original()
}

// extreme adds the keyword default to min and max.
func extreme(c call) (starlark.Value, error) {
	i := slices.IndexFunc(c.kwargs, func(pair starlark.Tuple) bool { return pair[0] == starlark.String("default") })
	if i < 0 {
		return c.original()
	}
	if len(c.args) == 1 && starlark.Len(c.args[0]) == 0 {
		return c.kwargs[i][1], nil
	}
	c.kwargs = slices.Delete(slices.Clone(c.kwargs), i, i+1)
	return c.original()
}

func mapped(c call) (starlark.Value, error) {
	if len(c.args) < 2 || len(c.kwargs) > 0 {
		return nil, c.errorf("want a function and at least one iterable")
	}
	zipped, err := starlark.Call(c.thread, starlark.Universe["zip"], c.args[1:], nil)
	if err != nil {
		return nil, err
	}
	var results []starlark.Value
	for args := range zipped.(*starlark.List).Elements() {
		result, err := starlark.Call(c.thread, c.args[0], args.(starlark.Tuple), nil)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return starlark.NewList(results), nil
}

func filter(c call) (starlark.Value, error) {
	var test starlark.Value
	var items starlark.Iterable
	err := c.unpack("function", &test, "iterable", &items)
	if err != nil {
		return nil, err
	}
	var kept []starlark.Value
	for item := range starlark.Elements(items) {
		verdict := item
		if test != starlark.None {
			if verdict, err = starlark.Call(c.thread, test, starlark.Tuple{item}, nil); err != nil {
				return nil, err
			}
		}
		if verdict.Truth() {
			kept = append(kept, item)
		}
	}
	return starlark.NewList(kept), nil
}
