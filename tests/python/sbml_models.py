"""Small SBML models, written with infix formulas."""

import pytest

import covey

libsbml = pytest.importorskip("libsbml")


class Sbml:
    """It has the compartment `cell`. Each method returns the model, so that calls can be chained."""

    def __init__(self, size=1.0, level=(3, 2)):
        self.document = libsbml.SBMLDocument(*level)
        self.model = self.document.createModel()
        self.model.setId("small")
        self.add(self.model.createCompartment(), Id="cell", Size=size, Constant=False, SpatialDimensions=3)

    def add(self, element, formula=None, **attributes):
        if formula is not None:
            element.setMath(libsbml.parseL3FormulaWithModel(formula, self.model))
        for name, value in attributes.items():
            if value is not None:
                getattr(element, f"set{name}")(value)
        return self

    def species(self, name, amount=None, **attributes):
        usual = {"Constant": False, "BoundaryCondition": False, "HasOnlySubstanceUnits": False}
        usual |= {"Id": name, "Compartment": "cell", "InitialAmount": amount}
        return self.add(self.model.createSpecies(), **usual | attributes)

    def constants(self, **values):
        for name, value in values.items():
            self.add(self.model.createParameter(), Id=name, Value=value, Constant=True)
        return self

    def variables(self, **values):
        for name, value in values.items():
            self.add(self.model.createParameter(), Id=name, Value=value, Constant=False)
        return self

    def reaction(self, name, changes, law, fast=False, **own):
        """A change is negative for a reactant, and zero for a modifier."""
        reaction = self.model.createReaction()
        self.add(reaction, Id=name, Reversible=False, Fast=fast)
        for species, change in changes.items():
            if change == 0:
                self.add(reaction.createModifier(), Species=species)
            else:
                reference = reaction.createProduct() if change > 0 else reaction.createReactant()
                self.add(reference, Species=species, Stoichiometry=abs(change), Constant=True)
        kinetics = reaction.createKineticLaw()
        create = kinetics.createLocalParameter if self.model.getLevel() == 3 else kinetics.createParameter
        for local, value in own.items():
            self.add(create(), Id=local, Value=value)
        return self.add(kinetics, law)

    def function(self, name, formula):
        return self.add(self.model.createFunctionDefinition(), formula, Id=name)

    def initial(self, name, formula):
        return self.add(self.model.createInitialAssignment(), formula, Symbol=name)

    def assign(self, name, formula):
        return self.add(self.model.createAssignmentRule(), formula, Variable=name)

    def rate(self, name, formula):
        return self.add(self.model.createRateRule(), formula, Variable=name)

    def algebraic(self, formula):
        return self.add(self.model.createAlgebraicRule(), formula)

    def event(self, trigger, delay=None, priority=None, persists=True, starts_true=True, early=True, **sets):
        event = self.model.createEvent()
        self.add(event, Id=f"event{self.model.getNumEvents()}", UseValuesFromTriggerTime=early)
        self.add(event.createTrigger(), trigger, Persistent=persists, InitialValue=starts_true)
        if delay is not None:
            self.add(event.createDelay(), delay)
        if priority is not None:
            self.add(event.createPriority(), priority)
        for name, formula in sets.items():
            self.add(event.createEventAssignment(), formula, Variable=name)
        return self

    def text(self):
        return libsbml.writeSBMLToString(self.document)


def decay(**keywords):
    """A becomes 2 B in a cell of size 2, so that A is 4 exp(-k t)."""
    model = Sbml(2.0, **keywords).species("A", 4.0).species("B", 0.0).constants(k=0.5)
    return model.reaction("R", {"A": -1, "B": 2}, "cell * k * A")


def from_file(model, folder):
    """`model` is an Sbml or a text, which is saved as model.xml."""
    (folder / "model.xml").write_text(model if isinstance(model, str) else model.text(), "utf-8")
    return covey.from_sbml(folder / "model.xml")


def with_rate(mathml, model=None):
    """The text of a model in which x starts at 0 and has this rate, and k is 1."""
    text = (model or Sbml()).variables(x=0.0).constants(k=1.0).rate("x", "123456").text()
    return text.replace('<cn type="integer"> 123456 </cn>', mathml)
