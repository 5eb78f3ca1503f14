# Python and the interpreter must print the same for this program.
print(round(0.5), round(1.5), round(2.5), round(-2.5), round(2.675, 2), round(1250, -2), round(1350, -2), round(7, 1), round(-0.04, 1), round(2.5, None))
print(sum([]), sum([1, 2.5]), sum([[1], [2]], []), sum([x > 1 for x in range(5)]), sum(range(4), start=10))
print(pow(2, 100), pow(2, -1), pow(2.0, 3), pow(9, 0.5), pow(3, 200, 7), pow(3, -1, 7), pow(-3, 3, -5), pow(0, 0))
print(divmod(7, 2), divmod(-7, 2), divmod(7.5, -2), 7 / 2, 7 // 2, -7 % 3, abs(-3))
print(list(map(lambda a, b: a * b, [1, 2, 3], [4, 5])), list(map(str, [1.5, None])), list(filter(None, [0, 1, "", "a"])), list(filter(lambda n: n % 2, range(5))))
print(min([], default=None), max([1, 3], default=9), max(["a", "bb"], key=len), min(2, 1), list(enumerate(["a"], start=1)), list(enumerate(["a"])))
print(sorted([{"n": 2}, {"n": 1}], key=lambda r: r["n"], reverse=True), list(reversed([1, 2])), list(zip([1], [2])), any([0, 1]), all([]))
print([isinstance(v, (int, str)) for v in [1, True, "a", 1.0, None, []]], isinstance({}, dict), isinstance(1, float), callable(len), callable(1))
print(hex(255), hex(-1), oct(8), bin(5), chr(233), ord("a"), int("12"), float("1.5"), int(2.9), str(), bool([]))
print(1234567.5, 1e16, 1e15, 0.0001, 0.00001, -0.0, 0.1 + 0.2, math.inf, -math.inf, math.nan, [1e6])
print(["it's", 'say "a"', "both ' \"", "é\n\t\\"], (1,), (), {"a": (1, 2)}, set([1]), set(), b"a\x00\xff", repr("a"))
print("a", "b", sep="-", end="!\n")
print()
cycle = [1]
cycle.append(cycle)
print(cycle)
print(format(3.14159, ".2f"), format(1234567, ","), format(0.256, ".1%"), format(42, "05d"), format("é", "*^5"), format("abc", ".2"), format(1234, "08,"), format(True))
print(math.sqrt(16), math.floor(-1.5), math.ceil(1.2), math.trunc(-1.5), math.log10(1000), math.log2(8), math.factorial(25), math.gcd(12, -18), math.comb(5, 2))
print(math.isqrt(17), math.prod([2, 3]), math.isclose(0.1 + 0.2, 0.3), math.isclose(1, math.inf), math.isnan(math.nan), math.isinf(1), math.isfinite(1), math.fmod(-7, 3), math.tau)
data = {"b": [1, 2.0, None, True, (), {}], "a": "é\"\n\U0001F600<", "c": pow(10, 30)}
print(json.dumps(data), json.dumps({1: math.nan, None: -math.inf}))
print(json.dumps(data, indent=2, sort_keys=True, ensure_ascii=False))
print(json.dumps([1, {"a": b"x"}], separators=(",", ":"), default=str))
print(json.loads('{"a": [1, 2.5, null, true, 12345678901234567890], "b": "\\u00e9"}'))

def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)

def scaled(n):
    return n * factor

def deep(n):
    return 0 if n == 0 else 1 + deep(n - 1)

total, (a, [b, c]) = 0, (1, [2, 3])
for i, factor in enumerate([2, 3]):
    if i:
        total += scaled(a + b + c)
    else:
        while total < 5:
            total += 2
print(total, i, factor, fib(15), deep(900), [i for i in range(3)], i, dict(type="cat", open=1))
