"""usage: spark.py MASTER FOLDER...   Saves what Spark reads in each folder."""
import os
import sys

from pyspark.sql import SparkSession

spark = (SparkSession.builder.master(sys.argv[1]).config("spark.ui.enabled", "false").config("spark.driver.host", "127.0.0.1")
         .config("spark.executor.memory", "512m").config("spark.scheduler.minRegisteredResourcesRatio", "1")
         .config("spark.cores.max", "2").config("spark.scheduler.maxRegisteredResourcesWaitingTime", "120s").getOrCreate())
for i, folder in enumerate(sys.argv[2:]):
    spark.read.parquet(folder).write.parquet(os.path.abspath(f"spark-{i}"))
spark.stop()
