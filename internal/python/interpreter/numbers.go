package interpreter

import (
	"fmt"
	"maps"
	"math"
	"math/big"

	starmath "go.starlark.net/lib/math"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"
)

// A number is an argument that may be an int or a float.
type number float64

func (n *number) Unpack(value starlark.Value) error {
	f, ok := starlark.AsFloat(value)
	if !ok {
		return fmt.Errorf("got %s, want float or int", value.Type())
	}
	*n = number(f)
	return nil
}

func finite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// fold makes sum and math.prod, which count True as 1.
func fold(operator syntax.Token, start int) function {
	return func(c call) (starlark.Value, error) {
		var items starlark.Iterable
		var total starlark.Value = starlark.MakeInt(start)
		err := c.unpack("iterable", &items, "start?", &total)
		if err != nil {
			return nil, err
		}
		for item := range starlark.Elements(items) {
			switch item {
			case starlark.True:
				item = starlark.MakeInt(1)
			case starlark.False:
				item = starlark.MakeInt(0)
			}
			if total, err = starlark.Binary(operator, total, item); err != nil {
				return nil, c.errorf("%v", err)
			}
		}
		return total, nil
	}
}

func divmod(c call) (starlark.Value, error) {
	var x, y starlark.Value
	if err := c.unpack("x", &x, "y", &y); err != nil {
		return nil, err
	}
	quotient, err := starlark.Binary(syntax.SLASHSLASH, x, y)
	if err != nil {
		return nil, err
	}
	remainder, err := starlark.Binary(syntax.PERCENT, x, y)
	return starlark.Tuple{quotient, remainder}, err
}

func pow(c call) (starlark.Value, error) {
	var base, exponent starlark.Int
	var modulus starlark.Value
	if c.unpack("base", &base, "exp", &exponent, "mod??", &modulus) == nil {
		m, isInt := modulus.(starlark.Int)
		switch {
		case modulus == nil && exponent.Sign() >= 0:
			return starlark.MakeBigInt(new(big.Int).Exp(base.BigInt(), exponent.BigInt(), nil)), nil
		case modulus == nil:
		case !isInt || m.Sign() == 0:
			return nil, c.errorf("the modulus must be an int other than 0")
		default:
			power := new(big.Int).Exp(base.Mod(m).BigInt(), exponent.BigInt(), new(big.Int).Abs(m.BigInt()))
			if power == nil {
				return nil, c.errorf("the base has no inverse for that modulus")
			}
			return starlark.MakeBigInt(power).Mod(m), nil
		}
	}
	var x, y number
	if err := c.unpack("base", &x, "exp", &y); err != nil {
		return nil, err
	}
	power := math.Pow(float64(x), float64(y))
	if !finite(power) && finite(float64(x)) && finite(float64(y)) {
		return nil, c.errorf("the result is not a real number that a float can hold")
	}
	return starlark.Float(power), nil
}

// round takes a tie to the even neighbour, judging by a float's exact value.
func round(c call) (starlark.Value, error) {
	var value, places starlark.Value
	var digits int16
	if err := c.unpack("number", &value, "ndigits??", &places); err != nil {
		return nil, err
	}
	if places != nil {
		if err := starlark.AsInt(places, &digits); err != nil {
			return nil, c.errorf("ndigits: %v", err)
		}
	}
	switch x := value.(type) {
	case starlark.Int:
		return starlark.MakeBigInt(rounded(new(big.Rat).SetInt(x.BigInt()), digits).Num()), nil
	case starlark.Float:
		if places == nil {
			return starlark.NumberToInt(starlark.Float(math.RoundToEven(float64(x))))
		}
		if !finite(float64(x)) {
			return x, nil
		}
		nearest, _ := rounded(new(big.Rat).SetFloat64(float64(x)), digits).Float64()
		return starlark.Float(math.Copysign(nearest, float64(x))), nil
	}
	return nil, c.errorf("got %s, want float or int", value.Type())
}

func rounded(x *big.Rat, digits int16) *big.Rat {
	scale := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), new(big.Int).Abs(big.NewInt(int64(digits))), nil))
	if digits < 0 {
		scale.Inv(scale)
	}
	x.Mul(x, scale)
	whole, rest := new(big.Int).DivMod(x.Num(), x.Denom(), new(big.Int))
	if half := rest.Lsh(rest, 1).Cmp(x.Denom()); half > 0 || half == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	return x.Quo(x.SetInt(whole), scale)
}

// mathModule adds to Starlark's what is most missed of Python's.
func mathModule() starlark.Value {
	members := maps.Clone(starmath.Module.Members)
	members["inf"], members["nan"], members["tau"] = starlark.Float(math.Inf(1)), starlark.Float(math.NaN()), starlark.Float(2*math.Pi)
	members["fmod"] = members["mod"]
	return &starlarkstruct.Module{Name: "math", Members: define(members, map[string]function{
		"comb":      ofCounts(2, func(n []int64) *big.Int { return new(big.Int).Binomial(n[0], n[1]) }),
		"factorial": ofCounts(1, func(n []int64) *big.Int { return new(big.Int).MulRange(1, n[0]) }),
		"isqrt":     ofCounts(1, func(n []int64) *big.Int { return new(big.Int).Sqrt(big.NewInt(n[0])) }),
		"isfinite":  ofFloat(func(x float64) starlark.Value { return starlark.Bool(finite(x)) }),
		"isinf":     ofFloat(func(x float64) starlark.Value { return starlark.Bool(math.IsInf(x, 0)) }),
		"isnan":     ofFloat(func(x float64) starlark.Value { return starlark.Bool(math.IsNaN(x)) }),
		"log2":      ofFloat(func(x float64) starlark.Value { return starlark.Float(math.Log2(x)) }),
		"log10":     ofFloat(log10),
		"gcd":       gcd, "isclose": isclose, "prod": fold(syntax.STAR, 1), "trunc": trunc,
	})}
}

func ofFloat(f func(float64) starlark.Value) function {
	return func(c call) (starlark.Value, error) {
		var x number
		err := c.unpack("x", &x)
		return f(float64(x)), err
	}
}

func ofCounts(arity int, f func([]int64) *big.Int) function {
	return func(c call) (starlark.Value, error) {
		counts := make([]int64, 2)
		if err := starlark.UnpackPositionalArgs(c.name, c.args, c.kwargs, arity, []any{&counts[0], &counts[1]}[:arity]...); err != nil {
			return nil, err
		}
		if min(counts[0], counts[1]) < 0 {
			return nil, c.errorf("not defined for negative values")
		}
		return starlark.MakeBigInt(f(counts)), nil
	}
}

// log10 is exact for powers of ten, where Go's gives 2.9999999999999996 for 1000.
func log10(x float64) starlark.Value {
	log := math.Log10(x)
	if whole := math.Round(log); finite(whole) && math.Pow10(int(whole)) == x {
		log = whole
	}
	return starlark.Float(log)
}

func trunc(c call) (starlark.Value, error) {
	var x starlark.Value
	if err := c.unpack("x", &x); err != nil {
		return nil, err
	}
	return starlark.NumberToInt(x)
}

func gcd(c call) (starlark.Value, error) {
	divisor := new(big.Int)
	for _, arg := range c.args {
		n, ok := arg.(starlark.Int)
		if !ok {
			return nil, c.errorf("got %s, want int", arg.Type())
		}
		divisor.GCD(nil, nil, divisor, n.BigInt())
	}
	return starlark.MakeBigInt(divisor), nil
}

func isclose(c call) (starlark.Value, error) {
	var a, b, absolute number
	relative := number(1e-9)
	err := c.unpack("a", &a, "b", &b, "rel_tol?", &relative, "abs_tol?", &absolute)
	gap := max(a-b, b-a)
	return starlark.Bool(a == b || finite(float64(gap)) && gap <= max(relative*max(a, -a, b, -b), absolute)), err
}
