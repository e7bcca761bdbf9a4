"""Writes a reactor's right side and its exact, sparse Jacobian as C, and compiles them with cvode_reactor.c.

The right side is covey's own text, so the peer has the same savings of exponentials. Like pyJac, the Jacobian
treats the sums over all species as inputs of their own, and adds their part by the chain rule.
"""

import ast
import hashlib
import os
import re
import subprocess
from pathlib import Path

import covey

SUMS = ("moles", "heat_capacity")
FLAGS = ("-O2", "-march=native", "-fno-math-errno", "-shared", "-fPIC")
LIBRARIES = ("cvode", "core", "sunlinsollapackdense")
Gradient = dict[int, str]  # by the position of a state, or of one of the sums after them


class Writer:
    """Forward differentiation that leaves out zeros. Equal expressions are computed once."""

    def __init__(self, helpers: dict[str, ast.expr], states: list[str], differentiates: bool) -> None:
        self.helpers, self.states, self.differentiates = helpers, states, differentiates
        self.variables: dict[str, str] = {}
        self.known: dict[str, tuple[str, Gradient]] = {"P": ("pressure", {})}
        self.known |= {name: (f"y[{k}]", {k: "1"} if differentiates else {}) for k, name in enumerate(states)}
        self.sums: dict[int, Gradient] = {}

    def let(self, text: str) -> str:
        return self.variables.setdefault(text, f"v{len(self.variables)}")

    def chain(self, value: str, *parts: tuple[str, Gradient]) -> tuple[str, Gradient]:
        """Each part is a partial derivative by an operand, and that operand's gradient."""
        terms: dict[int, list[str]] = {}
        for partial, gradient in parts:
            for k, entry in gradient.items():
                factors = [
                    one for one in (partial if partial == "1" else self.let(partial), entry) if one != "1"
                ]
                terms.setdefault(k, []).append(" * ".join(factors) or "1")
        sums = {k: " + ".join(listed) for k, listed in terms.items()}
        return self.let(value), {k: self.let(text) if " " in text else text for k, text in sums.items()}

    def name(self, name: str) -> tuple[str, Gradient]:
        if name not in self.known:
            value, gradient = self.visit(self.helpers[name])
            if name in SUMS and self.differentiates:
                position = len(self.states) + SUMS.index(name)
                self.sums[position], gradient = gradient, {position: "1"}
            self.known[name] = value, gradient
        return self.known[name]

    def visit(self, node: ast.expr) -> tuple[str, Gradient]:
        match node:
            case ast.Constant(value=int() | float() as value):
                return repr(float(value)), {}
            case ast.Name(id=name):
                return self.name(name)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                a, da = self.visit(operand)
                return self.chain(f"-{a}", ("-1.0", da))
            case ast.BinOp(left=left, op=ast.Pow(), right=ast.Constant(value=int() | float() as exponent)):
                a, da = self.visit(left)
                return self.chain(_power(a, exponent), (f"{exponent} * {_power(a, exponent - 1)}", da))
            case ast.BinOp(left=left, op=operator, right=right):
                return self.arithmetic(operator, *self.visit(left), *self.visit(right))
            case ast.IfExp(test=ast.Compare(comparators=[limit]), body=below, orelse=above):
                return self.let(
                    f"y[0] <= {self.visit(limit)[0]} ? {self.visit(below)[0]} : {self.visit(above)[0]}"
                ), {}
            case ast.Call(func=ast.Name(id=function), args=arguments):
                return self.call(function, *self.visit(arguments[0]), self.visit(arguments[-1])[0])
        raise NotImplementedError(ast.unparse(node))

    def arithmetic(
        self, operator: ast.operator, a: str, da: Gradient, b: str, db: Gradient
    ) -> tuple[str, Gradient]:
        if isinstance(operator, ast.Add):
            return self.chain(f"{a} + {b}", ("1", da), ("1", db))
        if isinstance(operator, ast.Sub):
            return self.chain(f"{a} - {b}", ("1", da), ("-1.0", db))
        if isinstance(operator, ast.Mult):
            return self.chain(f"{a} * {b}", (b, da), (a, db))
        return self.chain(f"{a} / {b}", (f"1.0 / {b}", da), (f"-{self.let(f'{a} / {b}')} * (1.0 / {b})", db))

    def call(self, function: str, a: str, da: Gradient, bound: str) -> tuple[str, Gradient]:
        if function == "smooth":
            return a, da
        if function in ("min", "max"):
            holds = f"{a} {'<' if function == 'min' else '>'} {bound}"
            return self.chain(f"{holds} ? {a} : {bound}", (holds, da))
        value = f"{function}({a})"
        return self.chain(value, ({"exp": self.let(value), "log": f"1.0 / {a}"}[function], da))

    def function(self, name: str, assignments: list[str]) -> str:
        lines = [f"const double {variable} = {text};" for text, variable in self.variables.items()]
        head = f"static void {name}(const double* restrict y, double pressure, double* restrict out) {{"
        return "\n".join([head, *lines, *assignments, "}\n"])


def _power(base: str, exponent: float) -> str:
    if exponent < 0:
        return f"(1.0 / {_power(base, -exponent)})"
    return "(" + " * ".join(["1.0", *[base] * int(exponent), *[f"sqrt({base})"] * (exponent % 1 != 0)]) + ")"


def source_of(equations: str) -> str:
    helpers = {}
    for line in filter(None, equations.splitlines()):
        name, _, text = line.partition("#")[0].replace("^", "**").partition(" = ")
        helpers[name] = ast.parse(re.sub(r"(T <= \S+) \? (\S+) :", r"\2 if \1 else", text), mode="eval").body
    states = [name[:-1] for name in helpers if name.endswith("'")]
    size = len(states)

    plain = Writer(helpers, states, differentiates=False)
    rates = [f"out[{row}] = {plain.name(name + chr(39))[0]};" for row, name in enumerate(states)]
    # The columns of the states and the sums come first, and then the gradient of each sum.
    exact = Writer(helpers, states, differentiates=True)
    gradients = [exact.name(name + "'")[1] for name in states]
    entries = {
        column * size + row: one for row, gradient in enumerate(gradients) for column, one in gradient.items()
    }
    for position, gradient in exact.sums.items():
        entries |= {(position + len(SUMS)) * size + column: one for column, one in gradient.items()}
    return (
        f"enum {{ states = {size}, sums = {len(SUMS)} }};\n"
        + plain.function("write_rates", rates)
        + exact.function("write_partials", [f"out[{place}] = {one};" for place, one in entries.items()])
    )


def library_of(mechanism: str) -> Path:
    """It is compiled once, and kept."""
    driver, prefix = Path(__file__).with_suffix(".c"), Path(os.environ.get("SUNDIALS_ROOT", "/usr"))
    source = source_of(covey.from_cantera(mechanism).equations)
    digest = hashlib.sha256(f"{source}{driver.read_text()}{prefix}{FLAGS}".encode()).hexdigest()[:16]
    folder = Path(os.environ["COVEY_PEER_FOLDER"], digest)
    library = folder / "reactor.so"
    if not library.exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "mechanism.h").write_text(source)
        places = [f"-I{folder}", f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        linked = [*(f"-lsundials_{name}" for name in LIBRARIES), "-lm"]
        subprocess.run(["cc", *FLAGS, *places, driver, *linked, "-o", folder / "partial.so"], check=True)
        (folder / "partial.so").replace(library)
    return library
