@echo off
rem The Makefile's twin for Windows: "make train --set seed=1", "make check" or "make test".
rem Git there writes links as plain files, which mypy and import-linter cannot follow.
setlocal
cd /d "%~dp0"
if "%PYTHON%"=="" set PYTHON=python
set BIN=.venv\Scripts
set EXTRA=
if "%1"=="train" set EXTRA=train
if "%1"=="check" set EXTRA=dev
if "%1"=="test" set EXTRA=dev
if "%EXTRA%"=="" (
  echo Use "make train", "make check" or "make test".
  exit /b 2
)
set ARGS=%*
call set "ARGS=%%ARGS:*%1=%%"

if not exist %BIN%\python.exe "%PYTHON%" -m venv .venv
if errorlevel 1 exit /b 1
%BIN%\python -m pip install --quiet --constraint constraints.txt --editable ".[%EXTRA%]"
if errorlevel 1 exit /b 1
if "%1"=="train" goto train

%BIN%\ruff check .
if errorlevel 1 exit /b 1
%BIN%\ruff format --check .
if errorlevel 1 exit /b 1
if "%1"=="check" set ARGS=@tests/quick.txt %ARGS%
%BIN%\pytest --numprocesses 2 --dist loadfile -m "not trainers" %ARGS%
exit /b %errorlevel%

:train
%BIN%\python -P -m trefliki train quick %ARGS%
exit /b %errorlevel%
