"""A first guess: push the cart towards the side to which the pole leans. The pole soon falls."""

SPIN = 0.0  # tune: -0.5..1
SPEED = 0.0  # tune: -0.1..0.2


def act(obs):
    _, speed, angle, spin = obs
    return int(angle + SPIN * spin + SPEED * speed > 0)
