"""Serbian nouns: how well do a word form's letter pairs pick out its meaning?

    python examples/serbian_nouns.py [FOLDER]

The data is from Baayen, Milin, Filipović Đurđević, Hendrix and Marelli (2011).
"""

import sys
from pathlib import Path

import cuelearn as cl
from cuelearn import ndl

GRAMMAR = ["acc", "dat", "gen", "ins", "loc", "nom", "Pl", "Sg"]

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "figures")
folder.mkdir(parents=True, exist_ok=True)

# Each row is a form with its lemma, case and number, and how often it occurs.
serbian = cl.datasets.load("serbian")
events = serbian.assign(Cues=ndl.ortho_coding(serbian.WordForm, 2), Outcomes=serbian.LemmaCase)
weights = ndl.estimate_weights(events)

forms = events.drop_duplicates("WordForm")
activations = ndl.estimate_activations(forms, weights).activation_matrix
activations = activations.assign_coords(event=forms.WordForm.to_numpy())

# With the lemmas in the order of their forms, each form's own lemma is on the diagonal.
lemmas = forms.LemmaCase.str.split("_").str[0]
meanings = activations.drop_sel(outcome=GRAMMAR).sel(outcome=lemmas.unique().tolist())
recognised = (meanings.idxmax("outcome").values == lemmas.to_numpy()).mean()
print(f"{weights.shape[0]} letter pairs, {weights.shape[1]} meanings")
print(f"{recognised:.1%} of {len(forms):,} forms activate their own lemma most")

ax = cl.plot.heatmap(meanings.rename(event="word form", outcome="lemma").T)
ax.set_title("Serbian nouns: activation of each lemma by each word form")
cl.plot.save(ax, folder / "serbian_nouns.png")
