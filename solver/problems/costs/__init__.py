"""The node side of the objective, `sum of f_i(x_i)`, in the forms that the methods can step on."""
