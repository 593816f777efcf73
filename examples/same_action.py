"""Learn "same action?" from clips/CLASS/*.mp4, and rank those clips against a moment of a video."""

from vistransfer.tasks import SimilarityModel

model = SimilarityModel.fit("clips")
print(f"{model.method}: {model.gain}")

clips = model.embed("clips")
moment = model.embed("match.mp4#t=0,1.5")
probabilities = model.probability(clips.X, moment.X)
for row in probabilities.argsort()[::-1][:3]:
    print(f"{probabilities[row]:.2f}  {clips.ids[row]}")
