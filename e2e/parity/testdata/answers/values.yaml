colour: grey
legacy: true
