@"%PREFIX%\python.exe" -I "%PREFIX%\pkgs\finish.py"
