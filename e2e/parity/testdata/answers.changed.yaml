colour: blue
legacy: false
