"""A first guess: push the cart towards the side to which the pole leans. The pole soon falls."""

ANGLE = 1.0  # tune: 0..2
SPIN = 0.0  # tune: -1..1
PLACE = 0.0  # tune: -0.2..0.2
SPEED = 0.0  # tune: -0.5..0.5


def act(obs):
    place, speed, angle, spin = obs
    return int(ANGLE * angle + SPIN * spin + PLACE * place + SPEED * speed > 0)
