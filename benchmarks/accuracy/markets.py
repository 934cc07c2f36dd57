"""Public house prices. Each table of sales has one column of dates."""

import polars as pl

from benchmarks.accuracy.tasks import Task, house_prices, read_text


def _task(sales: pl.DataFrame, price: str, date: str, **graph: str) -> Task:
    categories = tuple(
        column.name
        for column in sales.drop(date)
        if column.cast(float, strict=False).null_count() > column.null_count()
    )
    return Task(sales, house_prices(sales, price, **graph), dates={date: "%Y-%m-%d"}, categories=categories)


def _first_of_month(year: int | pl.Expr, month: str) -> pl.Expr:
    return pl.date(year, pl.col(month).cast(int), 1).cast(str)


def athens() -> Task:
    listings = read_text("athens/listings.csv")
    return Task(listings, house_prices(listings, "price", x="x", y="y"))


def miami() -> Task:
    sales = read_text("miami/sales.csv.gz")
    sales = sales.with_columns(date=_first_of_month(2016, "month_sold")).drop("month_sold")
    return _task(sales, "SALE_PRC", "date", latitude="LATITUDE", longitude="LONGITUDE")


def lucas_county() -> Task:
    return _task(read_text("lucas_county/sales.csv.gz"), "price", "sdate", x="x", y="y")


def ames() -> Task:
    date = _first_of_month(pl.col("Year_Sold").cast(int), "Mo_Sold")
    sales = read_text("ames/sales.csv.gz").with_columns(date=date).drop("Year_Sold", "Mo_Sold")
    return _task(sales, "Sale_Price", "date", latitude="Latitude", longitude="Longitude")
